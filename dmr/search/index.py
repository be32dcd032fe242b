"""Builds and stores the keyword index.

`postings.entries` holds one little-endian uint32 for each document that has the term: the document's
number, then IMPACT_BITS of its saturated BM25F term weight. Lengths are normalised against a constant,
not a corpus average, so a weight depends on its own document alone: a sync touches only what changed,
and hidden text moves no score.

`document_terms.terms` holds a document's distinct terms, to find its postings again.
`document_terms.sequence` holds the low 32 bits of its terms in reading order: the title's, then for each
passage a zero and that passage's.
"""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dmr.db.queries import Connection, array_literal, copy_rows, execute, fetch_column, fetch_rows
from dmr.pages.parsing import ParsedDocument, without_extension
from dmr.search.passages import Passage, hash_passage, split_passages
from dmr.search.words import hash_term, tokenize

INDEX_VERSION = 1
IMPACT_BITS = 10
MAX_IMPACT = (1 << IMPACT_BITS) - 1

SATURATION = 2.0
LENGTH_EFFECT = 0.5
TYPICAL_DOCUMENT_TERMS = 600
TITLE_WEIGHT = 4.0
PATH_WEIGHT = 2.0
SUMMARY_WEIGHT = 2.0
HEADING_WEIGHT = 2.0
# Postings wait in memory until there are this many, which bounds a sync's memory.
MAX_WAITING_POSTINGS = 2_000_000
# Four of them fill a page of the index.
PART_BYTES = 1960

_BREAK = np.zeros(1, dtype=np.int64)


@dataclass(frozen=True)
class Labels:
    """What the frontmatter says about a document, as sync stores it."""

    title: str
    description: str | None
    type: str | None
    status: str | None
    tags: Sequence[str]


@dataclass(frozen=True)
class IndexedDocument:
    passages: list[tuple[uuid.UUID, Passage]]
    sequence: bytes
    terms: bytes
    impacts: bytes


def filter_term(field: str, value: str) -> int:
    """The term that marks a type, tag or status. No word can produce it."""
    return hash_term(f" {field} {value}")


def index_document(document: ParsedDocument, labels: Labels) -> IndexedDocument:
    passages = split_passages(document.structure.sections, labels.description)
    title = tokenize(labels.title)
    bodies = [tokenize(passage.text) for passage in passages]
    sequence = [title]
    for passage, body in zip(passages, bodies, strict=True):
        sequence += (_BREAK, tokenize(passage.section or ""), body)

    text = np.concatenate(bodies)
    length_norm = 1 - LENGTH_EFFECT + LENGTH_EFFECT * len(text) / TYPICAL_DOCUMENT_TERMS
    headings = " ".join(heading.text for heading in document.structure.headings)
    summary = " ".join([labels.description or "", labels.type or "", *labels.tags, *_keywords(document)])
    marks = [("type", labels.type), ("status", labels.status), *(("tag", tag) for tag in labels.tags)]
    fields = [
        (text, 1 / length_norm),
        (tokenize(headings), HEADING_WEIGHT / length_norm**0.5),
        (title, TITLE_WEIGHT),
        (tokenize(without_extension(document.path).replace("/", " ")), PATH_WEIGHT),
        (tokenize(summary), SUMMARY_WEIGHT),
        (np.array([filter_term(field, value) for field, value in marks if value], dtype=np.int64), 1),
    ]
    terms, positions = np.unique(np.concatenate([field for field, _ in fields]), return_inverse=True)
    weights = np.repeat([weight for _, weight in fields], [len(field) for field, _ in fields])
    frequency = np.bincount(positions, weights)
    impacts = np.ceil(MAX_IMPACT * frequency / (frequency + SATURATION))
    return IndexedDocument(
        passages=[(hash_passage(labels.title, passage), passage) for passage in passages],
        sequence=np.concatenate(sequence).astype("<u4").tobytes(),
        terms=terms.astype("<i8").tobytes(),
        impacts=impacts.astype("<u2").tobytes(),
    )


def _keywords(document: ParsedDocument) -> list[str]:
    keywords = document.frontmatter.values.get("keywords")
    return [word for word in (keywords if isinstance(keywords, list) else [keywords]) if isinstance(word, str)]


class IndexWriter:
    """Changes one repository's index inside the caller's transaction: remove, then add, then flush."""

    def __init__(self, connection: Connection, repository_id: int) -> None:
        self._connection = connection
        self._repository_id = repository_id
        self._removed_numbers: list[int] = []
        self._removed_terms = np.empty(0, dtype=np.int64)
        self._terms: list[NDArray[np.int64]] = []
        self._entries: list[NDArray[np.uint32]] = []

    def remove(self, numbers: list[int]) -> None:
        """Call it before the documents' rows are deleted."""
        stored = fetch_column(
            self._connection,
            "SELECT terms FROM document_terms WHERE repository_id = %(id)s AND number = ANY(%(numbers)s)",
            id=self._repository_id,
            numbers=numbers,
        )
        self._removed_numbers += numbers
        self._removed_terms = np.union1d(self._removed_terms, np.frombuffer(b"".join(stored), dtype="<i8"))

    def clear(self) -> None:
        execute(self._connection, "DELETE FROM postings WHERE repository_id = %(id)s", id=self._repository_id)
        execute(self._connection, "DELETE FROM passages WHERE repository_id = %(id)s", id=self._repository_id)
        execute(self._connection, "DELETE FROM document_terms WHERE repository_id = %(id)s", id=self._repository_id)

    def add(self, documents: Sequence[tuple[int, IndexedDocument]]) -> None:
        """Call it after the documents' rows are inserted, with each one's number."""
        copy_rows(
            self._connection,
            "document_terms",
            {"repository_id": "int4", "number": "int4", "sequence": "bytea", "terms": "bytea"},
            ((self._repository_id, number, each.sequence, each.terms) for number, each in documents),
        )
        copy_rows(
            self._connection,
            "passages",
            {"repository_id": "int4", "number": "int4", "position": "int4", "hash": "uuid"}
            | {"section": "text", "anchor": "text", "text": "text"},
            (
                (self._repository_id, number, position, digest, passage.section, passage.anchor, passage.text)
                for number, each in documents
                for position, (digest, passage) in enumerate(each.passages)
            ),
        )
        for number, each in documents:
            self._terms.append(np.frombuffer(each.terms, dtype="<i8"))
            self._entries.append(np.frombuffer(each.impacts, dtype="<u2") | np.uint32(number << IMPACT_BITS))
        if sum(map(len, self._terms)) > MAX_WAITING_POSTINGS:
            self.flush()

    def flush(self) -> None:
        """Merge what waits into the stored postings, a slice of the terms at a time."""
        terms = np.concatenate([np.empty(0, dtype=np.int64), *self._terms])
        entries = np.concatenate([np.empty(0, dtype=np.uint32), *self._entries])
        self._terms, self._entries = [], []
        touched = np.union1d(self._removed_terms, terms)
        for part in np.array_split(touched, 1 + len(touched) // 10_000) if len(touched) else ():
            within = (terms >= part[0]) & (terms <= part[-1])
            self._merge(part, terms[within], entries[within])
        self._removed_numbers, self._removed_terms = [], touched[:0]

    def _merge(self, touched: NDArray[np.int64], terms: NDArray[np.int64], entries: NDArray[np.uint32]) -> None:
        stored = fetch_rows(
            self._connection,
            """
            DELETE FROM postings
            WHERE ctid = ANY(ARRAY(
                SELECT found.ctid
                FROM unnest(%(terms)s::bigint[]) wanted,
                LATERAL (SELECT ctid FROM postings WHERE term = wanted AND repository_id = %(id)s OFFSET 0) found
            ))
            RETURNING term, entries
            """,
            id=self._repository_id,
            terms=array_literal(touched.tolist()),
        )
        old_entries = np.frombuffer(b"".join(packed for _, packed in stored), dtype="<u4")
        old_terms = np.repeat(np.array([term for term, _ in stored], np.int64), [len(p) // 4 for _, p in stored])
        kept = ~np.isin(old_entries >> IMPACT_BITS, self._removed_numbers)
        terms = np.concatenate([old_terms[kept], terms])
        order = np.argsort(terms, kind="stable")
        packed = np.concatenate([old_entries[kept], entries])[order].astype("<u4").tobytes()
        distinct, starts = np.unique(terms[order], return_index=True)
        bounds = [*(starts * 4).tolist(), len(packed)]
        copy_rows(
            self._connection,
            "postings",
            {"term": "int8", "repository_id": "int4", "part": "int2", "entries": "bytea"},
            (
                (term, self._repository_id, part, packed[at : min(at + PART_BYTES, end)])
                for term, start, end in zip(distinct.tolist(), bounds, bounds[1:], strict=False)
                for part, at in enumerate(range(start, end, PART_BYTES))
            ),
        )
