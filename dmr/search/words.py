"""The one tokenizer, for documents and queries. A change here needs a new COMPILER_VERSION.

A term is the 64-bit hash of a folded, stemmed word. `max_idle_time` gives its three words and the two
pairs `max_idle` and `idle_time`; a query for an identifier requires the pairs, so it finds the identifier
also inside a longer one, and not its words far apart. `getUserById` gives itself and its four parts.
Scripts written without spaces give each character and each pair.
"""

import functools
import hashlib
import itertools
import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import Stemmer
from numpy.typing import NDArray

MAX_CACHED_WORDS = 100_000
MAX_CACHED_WORD_CHARACTERS = 80

# Thai and Lao, kana, Han and Hangul.
_UNSPACED = "\u0e00-\u0eff\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
# Indic vowel signs are not \w, yet belong to their word.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"
TOKEN = re.compile(rf"(?P<unspaced>[{_UNSPACED}]+)|({_LETTER}++(?:(?:[-./]|_++){_LETTER}++)*+)((?:\+\+|#)(?!\w))?")
_SEPARATOR = re.compile(r"[-./_]+")
_CAMEL_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_POSSESSIVE = re.compile(r"(?<=\w)['’][sS]\b")
# Accents, Hebrew and Arabic vowel points, and characters of no width.
_IGNORED = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")

_stem = Stemmer.Stemmer("english", 0).stemWord


@dataclass(frozen=True)
class QueryWord:
    """One word as typed, the terms a document needs to match it, and all the terms that score."""

    text: str
    # What the word's inflected forms begin with.
    prefix: str
    required: tuple[int, ...]
    terms: tuple[int, ...]


def hash_term(text: str) -> int:
    return int.from_bytes(_digest(text), "little", signed=True)


def tokenize(text: str) -> NDArray[np.int64]:
    """The text's terms, in order."""
    return np.frombuffer(b"".join(map(word_terms, text.split())), dtype="<i8")


def parse_query(query: str) -> list[QueryWord]:
    """The query's distinct words. Nothing in it is syntax."""
    words = [word for piece in query.split() for word in _parse_piece(piece)]
    return list({word.required: word for word in words}.values())


@functools.lru_cache(maxsize=5000)
def _parse_piece(piece: str) -> tuple[QueryWord, ...]:
    words = []
    for token in TOKEN.finditer(_normalise(piece)):
        terms = list(_expand(token))
        required = tuple(hash_term(text) for text, needed in terms if needed)
        lowered = token[0].lower()
        prefix = os.path.commonprefix([lowered, _stem(lowered)])  # noqa: RUF071
        words.append(QueryWord(token[0], prefix, required, tuple(hash_term(text) for text, _ in terms)))
    return tuple(words)


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()


def _normalise(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _IGNORED.sub("", unicodedata.normalize("NFKD", text)))
    return _POSSESSIVE.sub("", text) if "'" in text or "’" in text else text


def _expand(token: re.Match[str]) -> Iterator[tuple[str, bool]]:
    """The token's terms, each with whether a query for this token requires it."""
    unspaced, spaced, suffix = token.groups()
    if unspaced:
        for position, character in enumerate(unspaced):
            yield character, len(unspaced) == 1
            if position + 1 < len(unspaced):
                yield unspaced[position : position + 2], True
        return
    words = _SEPARATOR.split(spaced + (suffix or ""))
    stems = [_stem(word.casefold()) for word in words]
    for word, stem in zip(words, stems, strict=True):
        yield stem, len(words) == 1
        if not word[1:].islower() and not word.isupper() and word.isascii():
            parts = _CAMEL_PART.findall(word)
            if len(parts) > 1:
                yield from ((_stem(part.lower()), False) for part in parts)
    for first, second in itertools.pairwise(stems):
        yield f"{first}_{second}", True


class _Remembered(dict[str, bytes]):
    """Most words recur, and so do their parts, which makes indexing a look-up."""

    def __init__(self, compute: Callable[[str], bytes]) -> None:
        self._compute = compute

    def __missing__(self, text: str) -> bytes:
        packed = self._compute(text)
        if len(text) <= MAX_CACHED_WORD_CHARACTERS:
            if len(self) >= MAX_CACHED_WORDS:
                self.clear()
            self[text] = packed
        return packed


def _pack_token(text: str) -> bytes:
    token = TOKEN.match(text)
    assert token is not None
    return b"".join([_remembered_digest(term) for term, _ in _expand(token)])


def _pack_word(word: str) -> bytes:
    return b"".join([_token_terms(token[0]) for token in TOKEN.finditer(_normalise(word))])


_remembered_digest = _Remembered(_digest).__getitem__
_token_terms = _Remembered(_pack_token).__getitem__
# A whitespace-delimited word's packed terms.
word_terms = _Remembered(_pack_word).__getitem__
