"""Signing in and out."""

import re

from flask import Blueprint, abort, g, redirect, render_template, request, session
from flask.typing import ResponseReturnValue

from dmr.accounts import sessions
from dmr.accounts.passwords import hash_password
from dmr.accounts.users import User, set_password
from dmr.foundation.errors import InvalidArgument, Throttled
from dmr.portal.context import client_address, form_text, read, services, write
from dmr.portal.failures import status_of
from dmr.portal.guard import SESSION_KEY, access

# A path on this site: one slash, then printable ASCII without backslashes. Browsers read //host and /\host as another
# site.
_LOCAL_ADDRESS = re.compile(r"/(?!/)[!-\[\]-~]*")

blueprint = Blueprint("sign_in", __name__)


def local_address(wanted: str | None) -> str:
    return wanted if wanted and _LOCAL_ADDRESS.fullmatch(wanted) else "/"


def start_session(user: User, wanted: str | None) -> ResponseReturnValue:
    """Sign the user in, and redirect to `wanted` if it is on this site.

    The session and the CSRF token are both new, so that one which an attacker put in the browser earlier is useless.
    """
    with write() as connection:
        sessions.close_session(connection, session.get(SESSION_KEY, ""))
        secret = sessions.open_session(connection, user)
    session.clear()
    session.permanent = True
    session[SESSION_KEY] = secret
    return redirect(local_address(wanted), 303)


def read_new_password() -> str:
    """The hash of the form's new password. Raises InvalidArgument if its two fields differ or it breaks the rules."""
    if request.form.get("password") != request.form.get("again"):
        raise InvalidArgument("The two passwords differ.")
    return hash_password(request.form.get("password", ""))


def sign_in_page(error: str | None = None, after: str | None = None) -> str:
    after = after or request.values.get("next")
    return render_template("sign_in.html", settings=services().settings, error=error, after=after)


@blueprint.get("/sign-in")
@access("anyone")
def form() -> ResponseReturnValue:
    return redirect(local_address(request.args.get("next"))) if g.user else sign_in_page()


@blueprint.post("/sign-in")
@access("anyone")
def submit() -> ResponseReturnValue:
    if not services().settings.passwords:
        abort(403, "Passwords are turned off. Use single sign-on.")
    try:
        password = request.form.get("password", "")
        user = sessions.check_password(services().database, form_text("email"), password, client_address())
    except (InvalidArgument, Throttled) as error:
        return sign_in_page(str(error)), status_of(error)
    return start_session(user, request.values.get("next"))


@blueprint.route("/sign-in/link/<secret>", methods=["GET", "POST"])
@access("anyone")
def link(secret: str) -> ResponseReturnValue:
    """A one-time link is used up only by posting its form, because chat programs and mail scanners open links too."""
    passwords = services().settings.passwords
    with read() as connection:
        user = sessions.get_link_user(connection, secret, spend=False)
    if request.method != "POST":
        return render_template("link.html", invited=user, passwords=passwords)
    try:
        password_hash = read_new_password() if passwords else None
    except InvalidArgument as error:
        return render_template("link.html", invited=user, passwords=passwords, error=str(error)), 400
    with write() as connection:
        sessions.get_link_user(connection, secret, spend=True)
        if password_hash:
            set_password(connection, user.email, user, password_hash)
    return start_session(user, "/")


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    with write() as connection:
        sessions.close_session(connection, session[SESSION_KEY])
    session.clear()
    return redirect("/sign-in", 303)
