"""A user's own password and sessions."""

from flask import Blueprint, abort, flash, render_template, request
from flask.typing import ResponseReturnValue

from dmr.accounts import sessions
from dmr.accounts.users import set_password
from dmr.foundation.errors import InvalidArgument, Throttled
from dmr.portal.context import actor, client_address, services, signed_in_user, write
from dmr.portal.failures import status_of
from dmr.portal.sign_in import read_new_password, start_session

blueprint = Blueprint("account", __name__, url_prefix="/account")


@blueprint.get("")
def page(error: str | None = None) -> str:
    return render_template("account.html", passwords=services().settings.passwords, error=error)


@blueprint.post("/password")
def change_password() -> ResponseReturnValue:
    if not services().settings.passwords:
        abort(404)
    try:
        user = sessions.check_password(services().database, actor(), request.form.get("current", ""), client_address())
        password_hash = read_new_password()
    except (InvalidArgument, Throttled) as error:
        return page(str(error)), status_of(error)
    with write() as connection:
        set_password(connection, actor(), user, password_hash)
    return _stay_signed_in("Your password is changed, and your other sessions have ended.")


@blueprint.post("/sessions")
def end_other_sessions() -> ResponseReturnValue:
    with write() as connection:
        sessions.close_sessions(connection, actor(), signed_in_user())
    return _stay_signed_in("Your other sessions have ended.")


def _stay_signed_in(message: str) -> ResponseReturnValue:
    """All the user's sessions have just been ended, this one too, so this browser gets a new one."""
    response = start_session(signed_in_user(), "/account")
    flash(message)
    return response
