"""Searching and paging the admin pages' lists."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from flask import request

from dmr.foundation.names import fold_name
from dmr.portal.context import page_number

PAGE_ROWS = 100

T = TypeVar("T")


@dataclass(frozen=True)
class Listing(Generic[T]):
    rows: list[T]
    total: int
    page: int
    more: bool


def make_listing(
    rows: Iterable[T], searched: Callable[[T], str], **filters: Callable[[T], Iterable[str]]
) -> Listing[T]:
    """The rows whose text holds every word of `q`, and that have the value which the query gives for each filter."""
    words = fold_name(request.args.get("q", "")).split()
    asked = [(request.args[name], list_values) for name, list_values in filters.items() if request.args.get(name)]
    kept = [
        row
        for row in rows
        if all(word in fold_name(searched(row)) for word in words)
        and all(value in values(row) for value, values in asked)
    ]
    page = min(page_number(), max(len(kept) - 1, 0) // PAGE_ROWS + 1)
    return Listing(kept[(page - 1) * PAGE_ROWS : page * PAGE_ROWS], len(kept), page, page * PAGE_ROWS < len(kept))
