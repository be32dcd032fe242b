"""What every process stands on: settings, logs, errors and the sandbox. It imports nothing else of ours."""
