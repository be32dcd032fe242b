"""report_page, the one tool that writes. It is offered only while the workspace key `feedback` is on."""

from marshmallow import fields, validate

from dmr.agent.arguments import Arguments, Text
from dmr.agent.tool import Call, Result, Tool
from dmr.agent.tools.fields import name_page
from dmr.usage.reports import KINDS, MAX_NOTE_CHARACTERS, add_report


class ReportPageArguments(Arguments):
    path = Text("The page, as get_doc takes it.", longest=2048, required=True)
    kind = fields.String(required=True, validate=validate.OneOf(KINDS), metadata={"description": "What is amiss."})
    note = Text("What you found, and what would be right.", longest=MAX_NOTE_CHARACTERS, load_default="")


def report_page(call: Call, *, path: str, kind: str, note: str) -> Result:
    with call.read() as reader:
        page = reader.get_named_page(path, call.origin).page
    with call.services.database.write(seconds=call.seconds_left) as connection:
        add_report(connection, call.viewer, call.sender, page, kind, note)
    return Result(
        {"path": name_page(page), "kind": kind}, "The administrators have your report. The page is unchanged."
    )


REPORT_PAGE = Tool(
    "report_page",
    "Report a page",
    "Tells this server's administrators that a page is wrong, outdated or unclear, or lacks something. Put no secret in"
    " the note.",
    ReportPageArguments,
    report_page,
    is_read_only=False,
)
