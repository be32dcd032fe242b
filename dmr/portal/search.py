"""The search page."""

from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup, escape

from dmr.catalog import FACET_FIELDS, MAX_QUERY_CHARACTERS, MAX_QUESTION_CHARACTERS, Filters, Highlighter, Hit
from dmr.foundation.errors import InvalidArgument, NotFound
from dmr.portal.context import page_number, reading, services
from dmr.portal.failures import status_of
from dmr.portal.guard import access

PAGE_HITS = 20

blueprint = Blueprint("search", __name__)


@blueprint.get("/search")
@access("readers")
def search() -> ResponseReturnValue:
    query = request.args.get("q", "").strip()
    filters = {field: request.args[field] for field in FACET_FIELDS if request.args.get(field)}
    shown = {"query": query, "filters": filters, "page": page_number(), "by_meaning": _is_by_meaning()}
    if not (query or filters.keys() - {"repository"}):
        return render_template("search.html", **shown)
    try:
        return render_template("search.html", **shown, **_find(query, filters))
    except (InvalidArgument, NotFound) as error:
        return render_template("search.html", **shown, error=str(error)), status_of(error)


def _is_by_meaning() -> bool:
    return request.args.get("mode") == "meaning"


def _find(query: str, filters: dict[str, Any]) -> dict[str, Any]:
    if len(query) > (longest := MAX_QUESTION_CHARACTERS if _is_by_meaning() else MAX_QUERY_CHARACTERS):
        raise InvalidArgument(f"This search takes at most {longest:,} characters.")
    find = _find_by_meaning if query and _is_by_meaning() else _find_by_words
    return find(Filters(**filters), query, (page_number() - 1) * PAGE_HITS)


def _find_by_meaning(filters: Filters, query: str, offset: int) -> dict[str, Any]:
    vector = services().embedder.find_query_vector(query)
    with reading() as reader:
        results = reader.search_all_answers(query, vector, filters, limit=PAGE_HITS, offset=offset)
        facets = reader.count_facets([each.key for each in results.ranked], filters)
    return {
        "hits": _with_snippets(results.hits, Highlighter(results.words, results.weights)),
        "total": len(results.ranked),
        "ranking": results.mode,
        "facets": facets,
        "more": offset + PAGE_HITS < len(results.ranked),
    }


def _find_by_words(filters: Filters, query: str, offset: int) -> dict[str, Any]:
    with reading() as reader:
        if query:
            results = reader.search_words(query, filters, limit=PAGE_HITS, offset=offset)
        else:
            results = reader.browse(filters, limit=PAGE_HITS, offset=offset)
        facets = reader.count_facets(results.matches.keys(results.ordinals), filters)
    return {
        "hits": _with_snippets(results.hits or results.closest, Highlighter(results.words, results.matches.weights)),
        "total": results.total,
        "unmatched": results.unmatched_words,
        "facets": facets,
        "more": offset + PAGE_HITS < results.total,
    }


def _with_snippets(hits: list[Hit], highlighter: Highlighter) -> list[tuple[Hit, Markup]]:
    return [(hit, _mark(highlighter.snippet(hit.passage), highlighter)) for hit in hits]


def _mark(text: str, highlighter: Highlighter) -> Markup:
    pieces: list[Markup] = []
    position = 0
    for start, end in highlighter.find_spans(text):
        pieces += (escape(text[position:start]), Markup("<mark>{}</mark>").format(text[start:end]))
        position = end
    return Markup().join([*pieces, text[position:]])
