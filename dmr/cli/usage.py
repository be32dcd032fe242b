"""`dmr usage`."""

import json
from collections.abc import Sequence
from typing import Any

import click

from dmr.cli.context import COMMAND_SECONDS, open_command
from dmr.cli.output import print_table
from dmr.usage.retention import USAGE_DAYS
from dmr.usage.summary import PageReads, Usage, summarise


@click.command()
@click.option("--days", type=click.IntRange(1, USAGE_DAYS), default=30, show_default=True, help="How far back.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def usage(days: int, as_json: bool) -> None:
    """Show calls, active people, the most and never read pages, and what searches did not find."""
    with open_command() as services, services.database.read(seconds=COMMAND_SECONDS) as connection:
        found = summarise(connection, None, days)
    if as_json:
        click.echo(json.dumps(_describe(found), indent=2, default=str))
        return
    click.echo(
        f"Since {found.days[0].day}: {sum(day.calls for day in found.days):,} calls, {found.people:,} active people and"
        f" {found.searches:,} searches, {found.unanswered_share:.0%} of them with no confident answer."
    )
    active = [tuple(vars(day).values()) for day in found.days if day.calls or day.people or day.searches]
    _print(("Day", "Calls", "People", "Searches", "Unanswered"), active)
    for field in ("tool", "client"):
        _print((field.title(), "Calls"), [(name, sum(counts)) for name, counts in found.split_calls(field).items()])
    for title, pages in (("Most read", found.most_read), ("Stale and read", found.stale)):
        _print((title, "Reads"), [(_name(page), page.reads) for page in pages])
    _print(("Never read in", "Pages"), list(found.never_read_counts.items()))
    _print(("Never read",), [(_name(page),) for page in found.never_read])
    _print(("Unanswered question", "Times"), [(each.text, each.count) for each in found.questions])


def _describe(found: Usage) -> dict[str, Any]:
    def describe_pages(pages: list[PageReads]) -> list[dict[str, Any]]:
        return [{"path": _name(page), "title": page.title, "reads": page.reads} for page in pages]

    return {
        "days": [vars(day) for day in found.days],
        "calls": [vars(each) for each in found.calls],
        "activePeople": found.people,
        "unansweredShare": round(found.unanswered_share, 4),
        "mostRead": describe_pages(found.most_read),
        "staleAndRead": describe_pages(found.stale),
        "neverRead": describe_pages(found.never_read),
        "neverReadCounts": found.never_read_counts,
        "questions": [{"text": each.text, "count": each.count, "lastDay": each.last_day} for each in found.questions],
    }


def _name(page: PageReads) -> str:
    return f"{page.repository}/{page.path}"


def _print(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        click.echo()
        print_table(headers, rows)
