"""Turns errors into pages, or into JSON for programs. It never uses the database, which may be what failed."""

from flask import Flask, flash, g, jsonify, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import exceptions
from werkzeug.http import HTTP_STATUS_CODES

from dmr.foundation.errors import NotFound, ProductError, Throttled, Unavailable
from dmr.foundation.logs import log_failure
from dmr.portal.context import find_own_address
from dmr.portal.forms import find_referrer

_JSON_PATHS = ("/api/", "/.well-known/", "/mcp/", "/oauth/register", "/oauth/token", "/oauth/revoke")
# Our wording, by the default werkzeug message that it replaces.
_STOCK_MESSAGES: dict[str | None, str] = {
    exceptions.NotFound.description: "There is no such page, or you may not see it.",
    exceptions.Unauthorized.description: "Sign in first.",
}


def install(app: Flask) -> None:
    app.register_error_handler(Exception, _answer)


def status_of(error: ProductError) -> int:
    return 404 if isinstance(error, NotFound) else 429 if isinstance(error, Throttled) else 400


def _answer(error: Exception) -> ResponseReturnValue:
    headers = {}
    if isinstance(error, exceptions.HTTPException):
        status = error.code or 500
        message = _STOCK_MESSAGES.get(error.description) or error.description or ""
        headers = {name: value for name, value in error.get_headers() if name == "Allow"}
    elif isinstance(error, ProductError) and not isinstance(error, Unavailable):
        status, message = status_of(error), str(error)
    else:
        log_failure("portal.request.failed", error, route=request.endpoint)
        status = 503 if isinstance(error, Unavailable) else 500
        message = "The documentation is temporarily unavailable. Try again in a moment."
        headers = {"Retry-After": "5"}
    # A plain-text address opened in a browser (which accepts HTML) still gets the sign-in page, and not JSON.
    for_program = g.get("wants_text") and "text/html" not in request.accept_mimetypes.values()
    if status == 401 and for_program:
        headers = {"WWW-Authenticate": 'Bearer realm="DocMyRepos"'}
    if request.path.startswith(_JSON_PATHS) or for_program:
        return jsonify(error=message), status, headers
    if status == 401:
        if request.method != "GET":
            flash("You had been signed out, so that was not done. Sign in, and try it again.")
        return redirect(sign_in_address())
    back = find_referrer() if request.method != "GET" else None
    page = render_template("error.html", title=HTTP_STATUS_CODES[status], message=message, back=back)
    return make_response(page, status, headers)


def sign_in_address() -> str:
    """It leads back to this page afterwards, or for a form to the page that holds it."""
    after = find_own_address() if request.method == "GET" else find_referrer()
    return url_for("sign_in.form", next=None if after == "/" else after)
