"""list_changes. It gives no commit message and no author, since a reader of the docs may have no right to those."""

from datetime import UTC, datetime
from typing import Any

from dmr.agent.arguments import Arguments, Clamped, Text, offset_argument, path_argument, repository_argument
from dmr.agent.tool import Call, Result, Tool, format_time
from dmr.agent.tools.fields import offer_more, without_empty
from dmr.catalog import Filters
from dmr.foundation.errors import InvalidArgument

MAX_CHANGES = 200


class ListChangesArguments(Arguments):
    since = Text("An ISO date or time, such as 2026-03-01 or 2026-03-01T09:00:00Z.", longest=100, required=True)
    repository = repository_argument(required=False, purpose="Only this repository")
    path = path_argument()
    limit = Clamped("How many pages to list, 1 to 200.", default=50, most=MAX_CHANGES)
    offset = offset_argument()


def list_changes(call: Call, *, since: str, limit: int, offset: int, **filters: Any) -> Result:
    with call.read() as reader:
        found = reader.list_changes(Filters(**filters), _parse_moment(since), offset=offset, limit=limit + 1)
    changes = [
        {"path": each.path, "title": each.title, "change": each.change, "updatedAt": format_time(each.at)}
        | without_empty(commit=each.commit)
        for each in found[:limit]
    ]
    following = offset + limit if len(found) > limit else None
    guidance = f"{len(changes)} pages, newest first.{offer_more(following)}" if changes else "Nothing has changed."
    return Result({"changes": changes} | without_empty(nextOffset=following), guidance)


def _parse_moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InvalidArgument(
            "`since` must be an ISO date or time, such as 2026-03-01 or 2026-03-01T09:00:00Z."
        ) from None


LIST_CHANGES = Tool(
    "list_changes",
    "List changed pages",
    "Lists the pages that were added, changed or removed since a date, newest first. Pick it to learn what is new.",
    ListChangesArguments,
    list_changes,
)
