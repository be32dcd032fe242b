"""Tunes Python's garbage collector."""

import gc


def collect_less() -> None:
    """Call it once the imports are done, so that their objects are not walked again and again."""
    gc.freeze()
    gc.set_threshold(20_000)
