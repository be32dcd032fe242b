"""A user's own password and sessions."""

from flask import Blueprint, abort, flash, render_template, request
from flask.typing import ResponseReturnValue

from dmr.accounts import sessions
from dmr.accounts.users import set_password
from dmr.foundation.errors import InvalidArgument
from dmr.portal.context import actor, services, signed_in_user, write
from dmr.portal.forms import refused_on
from dmr.portal.sign_in import check_password, read_new_password, start_session

blueprint = Blueprint("account", __name__, url_prefix="/account")


@blueprint.get("")
def page() -> str:
    return render_template("account.html", passwords=services().settings.passwords)


@blueprint.post("/password")
@refused_on(page)
def change_password() -> ResponseReturnValue:
    if not services().settings.passwords:
        abort(404)
    try:
        user = check_password(actor(), request.form.get("current", ""))
    except InvalidArgument as error:
        raise InvalidArgument("The current password is wrong.", field="current") from error
    password_hash = read_new_password()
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
