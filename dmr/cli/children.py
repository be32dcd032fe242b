"""Starts and stops the processes of `dmr serve`."""

import ctypes
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

STOP_SECONDS = 30
_PR_SET_PDEATHSIG = 1


@contextmanager
def child(
    arguments: Sequence[str], environment: Mapping[str, str], *, pass_fds: Sequence[int] = ()
) -> Iterator[subprocess.Popen[bytes]]:
    """Run `python -m ARGUMENTS` until the block ends."""
    prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", *arguments],
        env=environment,
        pass_fds=pass_fds,
        stdin=subprocess.DEVNULL,
        # Ctrl-C reaches only the parent, which then stops everything in order.
        process_group=0,
        # If the parent is killed, its children must not stay and hold the port.
        preexec_fn=(lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM))) if prctl else None,
    )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(STOP_SECONDS)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            process.kill()
            process.wait()
