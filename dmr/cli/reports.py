"""`dmr report`."""

import click

from dmr.audit import COMMAND_LINE
from dmr.cli.context import transaction
from dmr.cli.output import print_table
from dmr.usage import reports


@click.group()
def report() -> None:
    """Read and close readers' reports about pages."""


@report.command("list")
def list_() -> None:
    """List the open reports, newest first."""
    with transaction() as connection:
        found = reports.list_reports(connection, None)
    print_table(
        ("Number", "Page", "Kind", "From", "Sent", "Note"),
        ((x.id, f"{x.repository}/{x.path}", x.kind, x.email, x.created_at, x.note) for x in found),
    )


@report.command()
@click.argument("number", type=int)
def close(number: int) -> None:
    """Close a report, which deletes it."""
    with transaction() as connection:
        reports.close_report(connection, COMMAND_LINE, None, number)
    click.echo(f"Closed report {number}.")
