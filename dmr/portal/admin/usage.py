"""The admin page for usage."""

from flask import Blueprint, render_template, request

from dmr.portal.context import read, services, viewer
from dmr.usage.summary import USAGE_DAYS, summarise

blueprint = Blueprint("usage", __name__)


@blueprint.get("/usage")
def summary() -> str:
    days = min(max(request.args.get("days", 30, type=int), 1), USAGE_DAYS)
    services().usage.flush()
    with read() as connection:
        found = summarise(connection, viewer(), days)
    return render_template("admin/usage.html", usage=found)
