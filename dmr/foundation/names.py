"""Names that people type or paste."""

import unicodedata

# A zero-width space, a word joiner and a byte order mark come along when text is pasted.
_UNSEEN = dict.fromkeys((0x200B, 0x2060, 0xFEFF))
# Persian words and some emoji are written with these joiners.
_JOINERS = dict.fromkeys((0x200C, 0x200D))


def tidy_name(text: str) -> str:
    """With each run of any kind of space as one plain space, and none at the ends."""
    return " ".join(text.translate(_UNSEEN).split())


def is_usable_name(name: str, longest: int) -> bool:
    return 0 < len(name) <= longest and name.translate(_JOINERS).isprintable()


def fold_name(name: str) -> str:
    """What names have in common when they differ only by letter case or spacing."""
    return unicodedata.normalize("NFC", tidy_name(name)).casefold()
