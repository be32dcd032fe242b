"""Finds what a mistyped name may mean."""

from collections.abc import Sequence

from rapidfuzz import fuzz, process, utils


def list_similar(name: str, known: Sequence[str]) -> list[int]:
    """The positions of up to five known names that it may be a slip for, likeliest first."""
    found = process.extract(name, known, scorer=fuzz.ratio, processor=utils.default_process, limit=5, score_cutoff=50)
    return [position for _, _, position in found]
