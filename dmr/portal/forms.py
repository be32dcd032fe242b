"""What all forms share: saving only what was changed, and showing a refusal with what was typed."""

import functools
import inspect
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from flask import flash, g, redirect, request
from flask.typing import ResponseReturnValue

from dmr.foundation.errors import InvalidArgument, NotFound, ProductError, Throttled

View = Callable[..., ResponseReturnValue]


class ChangedMeanwhile(InvalidArgument):
    pass


def refused_on(page: Callable[..., str]) -> Callable[[View], View]:
    """If the view refuses its form, show that page again. It is given those of the route's values that it takes."""

    def decorate(view: View) -> View:
        @functools.wraps(view)
        def answer(**values: Any) -> ResponseReturnValue:
            try:
                return view(**values)
            except (InvalidArgument, NotFound, Throttled) as error:
                g.refusal = error
                g.setdefault("typed", request.form)
                taken = inspect.signature(page).parameters
                return page(**{name: value for name, value in values.items() if name in taken}), _find_status(error)

        return answer

    return decorate


def read_changes(current: Mapping[str, str], *, checkboxes: bool = False) -> dict[str, str]:
    """The fields that the user changed from what the form showed, which its `was` field holds.

    `current` has each field's value now. Raises ChangedMeanwhile if someone else has changed one of the same fields.
    """
    shown = dict(current)
    with suppress(ValueError, TypeError, RecursionError):
        shown |= json.loads(request.form.get("was", ""))
    if checkboxes:
        sent = {name: "on" * (name in request.form) for name in current}
    else:
        sent = {name: request.form[name].replace("\r\n", "\n").strip() for name in current if name in request.form}
    changes = g.typed = {name: value for name, value in sent.items() if value != shown[name]}
    for name, value in changes.items():
        if current[name] not in (shown[name], value):
            now = f"is now “{current[name]}”" if current[name] else "is now empty"
            raise ChangedMeanwhile(
                f"Nothing was saved, because this changed meanwhile: {name} {now}. Save again to replace that.",
                field=name,
            )
    return changes


def done(address: str, message: str) -> ResponseReturnValue:
    """Go to the address with the message. A list that the form stood in keeps its filters and its page."""
    flash(message)
    before = urlsplit(find_referrer())
    kept = "&".join(part for part in before.query.split("&") if not part.startswith("result="))
    return redirect(f"{address}?{kept}" if kept and before.path == address else address, 303)


def find_referrer() -> str:
    """The path and query of our own page that the request came from, or else of the home page."""
    with suppress(ValueError):
        parts = urlsplit(request.referrer or "")
        if parts.netloc and parts.path.startswith("/") and not parts.path.startswith(("//", "/\\")):
            return parts._replace(scheme="", netloc="").geturl()
    return "/"


def _find_status(error: ProductError) -> int:
    return 429 if isinstance(error, Throttled) else 409 if isinstance(error, ChangedMeanwhile) else 400
