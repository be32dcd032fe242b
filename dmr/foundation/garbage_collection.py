"""Tunes Python's garbage collector."""

import gc


def collect_less() -> None:
    """Make collections rarer, and have them skip all that exists now. Call it after the imports, which never die."""
    gc.freeze()
    gc.set_threshold(20_000)
