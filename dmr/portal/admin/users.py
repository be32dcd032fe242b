"""Admin pages for users."""

from flask import Blueprint, flash, redirect, render_template
from flask.typing import ResponseReturnValue

from dmr.accounts import sessions, tokens, users
from dmr.foundation.errors import InvalidArgument
from dmr.portal.context import actor, form_text, read, services, write

blueprint = Blueprint("users", __name__, url_prefix="/users")


@blueprint.get("")
def index(error: str | None = None, link: str | None = None) -> str:
    with read() as connection:
        listed, counts = users.list_users(connection), tokens.count_active(connection)
    passwords = services().settings.passwords
    return render_template("admin/users.html", users=listed, counts=counts, passwords=passwords, error=error, link=link)


@blueprint.post("")
def invite() -> ResponseReturnValue:
    settings = services().settings
    try:
        with write() as connection:
            user = users.add_user(connection, actor(), form_text("email"), admin=form_text("role") == "admin")
            link = sessions.create_link(connection, actor(), user, settings.origin) if settings.passwords else None
    except InvalidArgument as error:
        return index(str(error)), 400
    return index(link=link) if link else _done(f"{user.email} can now use single sign-on.")


@blueprint.post("/link")
def reset() -> ResponseReturnValue:
    settings = services().settings
    if not settings.passwords:
        return index("Passwords are off, so links come only from `dmr user link`."), 400
    with write() as connection:
        link = sessions.create_link(connection, actor(), users.get_user(connection, form_text("user")), settings.origin)
    return index(link=link)


@blueprint.post("/<any(disable, enable, promote, demote, revoke):action>")
def change(action: str) -> ResponseReturnValue:
    try:
        with write() as connection:
            user = users.get_user(connection, form_text("user"))
            if action == "revoke":
                tokens.revoke_all(connection, actor(), user)
            elif action in ("promote", "demote"):
                users.set_admin(connection, actor(), user, admin=action == "promote")
            else:
                users.set_disabled(connection, actor(), user, disabled=action == "disable")
    except InvalidArgument as error:
        return index(str(error)), 400
    if action == "demote" and user.email == actor():
        return redirect("/", 303)
    return _done(f"The tokens of {user.email} are revoked." if action == "revoke" else f"{user.email} is {action}d.")


def _done(message: str) -> ResponseReturnValue:
    flash(message)
    return redirect("/admin/users", 303)
