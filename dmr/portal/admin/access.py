"""Admin pages for groups and grants."""

from flask import Blueprint, flash, redirect, render_template
from flask.typing import ResponseReturnValue

from dmr.accounts import groups, users
from dmr.foundation.errors import InvalidArgument, NotFound
from dmr.portal.admin.repositories import back_to, get_managed, show
from dmr.portal.context import actor, form_text, read, write
from dmr.workspace import grants

blueprint = Blueprint("access", __name__)


@blueprint.get("/groups")
def index(error: str | None = None) -> str:
    with read() as connection:
        return render_template("admin/groups.html", groups=groups.list_groups(connection), error=error)


@blueprint.post("/groups/<any(add, remove):action>")
def change_group(action: str) -> ResponseReturnValue:
    """With an email address it changes the members, and without one the group itself."""
    name, email = form_text("group"), form_text("email")
    try:
        with write() as connection:
            members = [users.get_user(connection, email)] if email else []
            if action == "add":
                groups.add_group(connection, actor(), name, members)
            elif members:
                groups.remove_member(connection, actor(), name, members[0])
            else:
                groups.remove_group(connection, actor(), name)
    except (InvalidArgument, NotFound) as error:
        return index(str(error)), 400
    flash("Saved. It applies from the next request.")
    return redirect("/admin/groups", 303)


@blueprint.post("/repositories/<owner>/<name>/<any(grant, revoke):action>")
def change_grant(owner: str, name: str, action: str) -> ResponseReturnValue:
    repository = get_managed(owner, name)
    change = grants.grant if action == "grant" else grants.revoke
    try:
        with write() as connection:
            change(connection, actor(), repository, grants.Party(form_text("kind"), form_text("party")))
    except (InvalidArgument, NotFound) as error:
        return show(owner, name, str(error)), 400
    return back_to(repository.name, "Saved. It applies from the next request.")
