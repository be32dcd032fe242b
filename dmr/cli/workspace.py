"""`dmr workspace`."""

import click

from dmr.audit import COMMAND_LINE
from dmr.cli.context import transaction
from dmr.cli.output import print_table
from dmr.workspace.periods import PERIOD_KEYS, get_periods, set_period
from dmr.workspace.switches import KEYS, get_switches, set_switch


@click.group()
def workspace() -> None:
    """Turn parts of the product on and off."""


@workspace.command("set")
@click.argument("key", type=click.Choice([*KEYS, *PERIOD_KEYS]))
@click.argument("value", metavar="{on|off|DAYS}")
def set_(key: str, value: str) -> None:
    """Set a key. It applies at the next request."""
    if key in KEYS and value not in ("on", "off"):
        raise click.BadParameter(f"{key} is on or off.", param_hint="VALUE")
    with transaction() as connection:
        if key in KEYS:
            set_switch(connection, COMMAND_LINE, key, on=value == "on")
        else:
            set_period(connection, COMMAND_LINE, key, value)
    click.echo(f"{key} is {value}.")


@workspace.command()
def show() -> None:
    """Show every key."""
    with transaction() as connection:
        values = vars(get_switches(connection)) | get_periods(connection)
    print_table(("Key", "Value"), ((key, "on" if value is True else value or "off") for key, value in values.items()))
