"""How the server is used: counts by day, metrics, and readers' reports. Counting never slows or fails a call."""
