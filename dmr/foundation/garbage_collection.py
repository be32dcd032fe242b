"""Tunes how memory is collected and given back."""

import ctypes
import gc


def collect_less() -> None:
    """Make collections rarer, and have them skip all that exists now. Call it after the imports, which never die."""
    gc.freeze()
    gc.set_threshold(20_000)


def give_back_memory() -> None:
    """Return freed memory to the system. glibc would keep it for the thread that freed it; other libraries do not."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
