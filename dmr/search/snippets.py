"""Picks the stretch of a passage that shows why it matched."""

from collections.abc import Mapping, Sequence

from dmr.search.words import QueryWord, word_terms

MAX_SNIPPET_CHARACTERS = 400
_LEAD_CHARACTERS = 60
# Only the rarest words of a query decide where a snippet starts.
_DECIDING_WORDS = 4


class Highlighter:
    """Recognises a query's words in text. One serves all the hits of a search."""

    def __init__(self, words: Sequence[QueryWord], weights: Mapping[int, float]) -> None:
        weighed = ((weights.get(word.required[0], 0.0), word.prefix) for word in words)
        self._prefixes = sorted(weighed, reverse=True)[:_DECIDING_WORDS]
        self._terms = [term.to_bytes(8, "little", signed=True) for word in words for term in word.required]

    def snippet(self, text: str) -> str:
        """One line of at most MAX_SNIPPET_CHARACTERS, with an ellipsis where it was cut."""
        line = " ".join(text.split()) if "  " in text or "\t" in text else text.replace("\n", " ")
        if len(line) <= MAX_SNIPPET_CHARACTERS:
            return line
        room = MAX_SNIPPET_CHARACTERS - 2
        start = min(max(self._best_start(line, room - 2 * _LEAD_CHARACTERS) - _LEAD_CHARACTERS, 0), len(line) - room)
        if start and (space := line.find(" ", start - 1, start + 30)) >= 0:
            start = space + 1
        end = start + room
        if end < len(line) and (space := line.rfind(" ", end - 30, end + 1)) >= 0:
            end = space
        return f"{'…' if start else ''}{line[start:end]}{'…' if end < len(line) else ''}"

    def matches(self, word: str) -> bool:
        packed = word_terms(word)
        return any(term in packed for term in self._terms)

    def _best_start(self, line: str, width: int) -> int:
        """The offset from which `width` characters hold the greatest weight of the words."""
        # A search for each word's prefix is many times quicker than tokenizing the passage.
        lowered = f" {line}".replace("İ", "i").lower()
        found = []
        for weight, prefix in self._prefixes:
            at = lowered.find(f" {prefix}")
            if (at := at if at >= 0 else lowered.find(prefix)) >= 0:
                found.append((at, weight))
        if not found:
            return next((line.find(word) for word in line.split() if self.matches(word)), 0)
        starts = sorted(at for at, _ in found)
        return max(starts, key=lambda start: sum(weight for at, weight in found if 0 <= at - start < width))
