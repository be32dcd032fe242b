"""Picks the stretch of a passage that shows why it matched."""

from collections.abc import Iterable, Mapping

from dmr.search.words import word_terms

MAX_SNIPPET_CHARACTERS = 400
_LEAD_CHARACTERS = 60


class Highlighter:
    """Recognises a query's terms in text. One serves all the hits of a search."""

    def __init__(self, weights: Mapping[int, float]) -> None:
        self._weights = {term.to_bytes(8, "little", signed=True): weight for term, weight in weights.items()}
        self._seen: dict[str, float] = {}

    def snippet(self, text: str) -> str:
        """One line of at most MAX_SNIPPET_CHARACTERS, with an ellipsis where it was cut."""
        words = text.split()
        line = " ".join(words)
        if len(line) <= MAX_SNIPPET_CHARACTERS:
            return line
        room = MAX_SNIPPET_CHARACTERS - 2
        start = self._best_start(line, words, room - _LEAD_CHARACTERS)
        start = min(max(start - _LEAD_CHARACTERS, 0), len(line) - room)
        if start and (space := line.find(" ", start - 1, start + 30)) >= 0:
            start = space + 1
        end = start + room
        if end < len(line) and (space := line.rfind(" ", end - 30, end + 1)) >= 0:
            end = space
        return f"{'…' if start else ''}{line[start:end]}{'…' if end < len(line) else ''}"

    def find_spans(self, word: str) -> list[tuple[int, int]]:
        """Where a whitespace-delimited word matches: all of it, or single pairs in text without spaces."""
        if not self._weigh(word):
            return []
        if word.isascii() or len(word) <= 2:
            return [(0, len(word))]
        pairs = (start for start in range(len(word) - 1) if word_terms(word[start : start + 2])[8:16] in self._weights)
        return [(start, start + 2) for start in pairs] or [(0, len(word))]

    def _best_start(self, line: str, words: Iterable[str], width: int) -> int:
        """The offset from which `width` characters hold the greatest weight of matching words."""
        padded = f" {line} "
        found = sorted(
            (padded.find(f" {word} ") + (0 if len(word) < width else self.find_spans(word)[0][0]), weight)
            for word in set(words)
            if (weight := self._weigh(word))
        )
        best, best_weight = 0, 0.0
        for index, (start, _) in enumerate(found):
            # Forms of one word weigh the same, so a set counts each word once.
            weight = sum({each for offset, each in found[index:] if offset < start + width})
            if weight > best_weight:
                best, best_weight = start, weight
        return best

    def _weigh(self, word: str) -> float:
        packed = word_terms(word)
        if len(packed) <= 8:
            return self._weights.get(packed, 0.0)
        if word not in self._seen:
            self._seen[word] = sum(weight for term, weight in self._weights.items() if term in packed)
        return self._seen[word]
