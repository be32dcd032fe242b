"""Slugs, and matching a link's #fragment to them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

_NOT_IN_SLUG = re.compile(r"[^\w\- ]")


def make_slug(text: str) -> str:
    """As GitHub does: lower case, with punctuation dropped. Vowel signs, as in स्थापना, are part of their word."""
    kept = _NOT_IN_SLUG.sub(lambda found: found[0] if unicodedata.category(found[0])[0] == "M" else "", text.lower())
    return kept.replace("\ufe0f", "").replace(" ", "-")


def fold_anchor(text: str) -> str:
    """Only the letters and digits. Generators differ in what they do with case, accents and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).lower()))


class Anchors:
    """What a page's links may name."""

    def __init__(self, headings: Iterable[tuple[str, str]], others: Mapping[str, int]) -> None:
        """`headings` has each one's text and slug."""
        self._headings = list(headings)
        self._exact = {*others, *(slug for _, slug in self._headings)}
        self._others = others
        self._folded: dict[str, str] | None = None

    def find(self, fragment: str) -> str | None:
        """The anchor on our page that the fragment means, whichever generator's rule made it."""
        if fragment in self._exact:
            return fragment
        if self._folded is None:
            self._folded = self._fold_all()
        return self._folded.get(fold_anchor(fragment.removeprefix("user-content-")))

    def _fold_all(self) -> dict[str, str]:
        names = [
            *((slug, slug) for _, slug in self._headings),
            *self._headings,
            *((name, name) for name in self._others),
        ]
        folded = [(fold_anchor(name), anchor) for name, anchor in names]
        # MkDocs and Sphinx drop what is not ASCII, and kramdown and Sphinx the digits in front.
        shortened = [(name.encode("ascii", "ignore").decode(), anchor) for name, anchor in folded]
        unnumbered = [(name.lstrip("0123456789"), anchor) for name, anchor in shortened]
        # MkDocs numbers the headings of which nothing is left: _1, _2.
        emptied = (slug for text, slug in self._headings if not fold_anchor(text).encode("ascii", "ignore"))
        numbered = [(str(number), slug) for number, slug in enumerate(emptied, 1)]
        return {name: anchor for name, anchor in reversed([*folded, *shortened, *unnumbered, *numbered]) if name}
