"""Running work beside other work: off gevent's loop, under a deadline, or on several cores."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

import gevent
from gevent import monkey

T = TypeVar("T")
# A container may see many more cores than it is allowed to use.
MAX_CORES = 8


def count_cores() -> int:
    return min(os.cpu_count() or 1, MAX_CORES)


def deadline(seconds: float, error: Exception) -> AbstractContextManager[object]:
    """Raises `error` in the block if it is still waiting after `seconds`. Without gevent in charge it does nothing."""
    return gevent.Timeout(seconds, error) if monkey.is_module_patched("socket") else nullcontext()


def soon(work: Callable[[], None]) -> None:
    """Run `work`, which must raise nothing, once the caller next waits. Without gevent in charge it runs now."""
    if monkey.is_module_patched("socket"):
        gevent.spawn_raw(work)
    else:
        work()


def off_loop(work: Callable[[], T]) -> T:
    """Run `work` in gevent's thread pool when gevent is in charge, else right here."""
    if not monkey.is_module_patched("socket"):
        return work()

    # The pool prints what escapes from a task, message included, so errors travel back as values.
    def attempt() -> tuple[T] | Exception:
        try:
            return (work(),)
        except Exception as error:
            return error

    outcome = gevent.get_hub().threadpool.apply(attempt)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome[0]
