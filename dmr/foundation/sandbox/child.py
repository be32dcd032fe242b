"""A sandbox process: `python -m dmr.foundation.sandbox.child CHANNEL LIFELINE`, each a file descriptor.

It runs one job at a time. The kernel enforces the caps, so they hold inside C and Rust code too.
"""

import fcntl
import functools
import os
import pickle
import resource
import signal
import socket
import sys
from contextlib import suppress
from typing import Any

from dmr.foundation.errors import ProductError
from dmr.foundation.garbage_collection import collect_less
from dmr.foundation.logs import describe_error
from dmr.foundation.sandbox import wire
from dmr.foundation.sandbox.pool import SECONDS_PER_MEGABYTE

# Files that a job reads add to its time, up to this much in hand.
MAX_EXTENDED_SECONDS = 40.0
MAX_MEMORY_BYTES = 1024 * 1024 * 1024
# Python seldom gives memory back, so a child that has grown past this is replaced after its job.
REPLACE_AFTER_BYTES = 250 * 1024 * 1024


def main() -> None:
    channel = socket.socket(fileno=int(sys.argv[1]))
    channel.setblocking(True)
    _end_with_parent(lifeline=int(sys.argv[2]))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # macOS refuses this limit, and there only the time cap holds.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    collect_less()
    with suppress(EOFError, OSError):
        while True:
            # Unpickling imports the job's module, which does not count against the job's time.
            job, arguments, seconds, callbacks = pickle.loads(wire.receive(channel))
            wire.send(channel, ("started", None, False))
            options = {name: functools.partial(_call_parent, channel, set(), name) for name in callbacks}
            # SIGPROF comes after that much processor time, and with no handler it ends the process.
            signal.setitimer(signal.ITIMER_PROF, seconds)
            kind, value = _attempt(functools.partial(job, *arguments, **options))
            signal.setitimer(signal.ITIMER_PROF, 0)
            wire.send(channel, (kind, value, kind == "too large" or _resident_bytes() > REPLACE_AFTER_BYTES))


def _end_with_parent(lifeline: int) -> None:
    """Only the parent holds the pipe's other end. When that closes, SIGIO ends this process, even in mid-job."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    for number in (signal.SIGIO, signal.SIGPROF):
        signal.signal(number, signal.SIG_DFL)


def _attempt(work: functools.partial[Any]) -> tuple[str, Any]:
    try:
        return "result", work()
    except ProductError as error:
        return "refused", error
    except MemoryError:
        return "too large", None
    except RecursionError:
        return "too deep", None
    # A panic in a Rust library is a BaseException.
    except BaseException as error:
        return "crashed", describe_error(error)


def _call_parent(channel: socket.socket, seen: set[int], name: str, *arguments: object) -> Any:
    wire.send(channel, ("callback", (name, arguments), False))
    kind, value = pickle.loads(wire.receive(channel))
    if kind == "refused":
        raise value
    if isinstance(value, bytes) and hash(value) not in seen:
        seen.add(hash(value))
        # A file that the job has asked for must be parsed too.
        left, _ = signal.getitimer(signal.ITIMER_PROF)
        signal.setitimer(
            signal.ITIMER_PROF,
            min(left + SECONDS_PER_MEGABYTE * len(value) / 1_000_000, max(left, MAX_EXTENDED_SECONDS)),
        )
    return value


def _resident_bytes() -> int:
    """On Linux getrusage would count the parent's memory too."""
    with suppress(OSError), open("/proc/self/statm", "rb") as status:  # noqa: PTH123
        return int(status.read().split()[1]) * resource.getpagesize()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


if __name__ == "__main__":
    main()
