"""Runs parsers in child processes that have a time cap and a memory cap.

Nothing interrupts CPU work in a gevent process, and no review finds every slow regular expression. So text from a
repository or a caller is parsed only through `Sandbox.run`. The children hold no secret, connection or model.
"""

from dmr.foundation.sandbox.pool import JobFailed, Sandbox, seconds_for

__all__ = ["JobFailed", "Sandbox", "seconds_for"]
