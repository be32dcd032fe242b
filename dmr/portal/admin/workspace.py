"""Admin pages for the workspace as a whole."""

from flask import Blueprint, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from dmr import audit
from dmr.portal.context import actor, page_number, read, write
from dmr.workspace.switches import KEYS, set_switch

PAGE_EVENTS = 100

blueprint = Blueprint("workspace", __name__)


@blueprint.get("/workspace")
def configuration() -> str:
    return render_template("admin/workspace.html")


@blueprint.post("/workspace")
def save() -> ResponseReturnValue:
    with write() as connection:
        for key in KEYS:
            set_switch(connection, actor(), key, on=key in request.form)
    flash("Saved. It applies from the next request.")
    return redirect("/admin/workspace", 303)


@blueprint.get("/audit")
def audit_trail() -> str:
    with read() as connection:
        events = audit.list_events(connection, offset=(page_number() - 1) * PAGE_EVENTS, limit=PAGE_EVENTS + 1)
    more = len(events) > PAGE_EVENTS
    return render_template("admin/audit.html", events=events[:PAGE_EVENTS], page=page_number(), more=more)
