"""The admin pages for usage and for readers' reports."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from dmr.portal.admin.listing import make_listing
from dmr.portal.context import actor, read, services, viewer, write
from dmr.portal.forms import done, refused_on
from dmr.usage import reports
from dmr.usage.retention import USAGE_DAYS
from dmr.usage.summary import summarise

blueprint = Blueprint("usage", __name__)


@blueprint.get("/usage")
def summary() -> str:
    days = min(max(request.args.get("days", 30, type=int), 1), USAGE_DAYS)
    services().usage.flush()
    with read() as connection:
        found = summarise(connection, viewer(), days)
    return render_template("admin/usage.html", usage=found)


@blueprint.get("/reports")
def list_reports() -> str:
    with read() as connection:
        listed = reports.list_reports(connection, viewer())
        hidden = reports.count_reports(connection) - len(listed)
    listing = make_listing(listed, lambda x: f"{x.repository}/{x.path} {x.kind} {x.note} {x.email or ''}")
    return render_template("admin/reports.html", listing=listing, hidden=hidden)


@blueprint.post("/reports/close")
@refused_on(list_reports)
def close_report() -> ResponseReturnValue:
    with write() as connection:
        reports.close_report(connection, actor(), viewer(), request.form.get("report", 0, type=int))
    return done("/admin/reports", "The report is closed.")
