"""What every template may use."""

from datetime import UTC, datetime
from urllib.parse import urlencode

from flask import Flask, request
from flask_wtf.csrf import generate_csrf

from dmr import __version__
from dmr.catalog import page_path
from dmr.okf.lifecycle import is_stale

_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def install(app: Flask) -> None:
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals.update(
        csrf_token=generate_csrf, page_path=page_path, is_stale=is_stale, here=_here, version=__version__
    )
    app.jinja_env.filters.update(ago=_ago, counted=_count)


def _here(**changes: object) -> str:
    """This page's query with some values changed. Any change but of the page goes back to the first page."""
    query = {**request.args, "page": None, **changes}
    return f"?{urlencode({name: value for name, value in query.items() if value})}"


def _ago(moment: datetime) -> str:
    seconds = int((datetime.now(UTC) - moment).total_seconds())
    return next((f"{_count(seconds // size, unit)} ago" for unit, size in _UNITS if seconds >= size), "just now")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
