"""`dmr workspace`."""

import click

from dmr.audit import COMMAND_LINE
from dmr.cli.context import transaction
from dmr.cli.output import print_table
from dmr.workspace.switches import KEYS, get_switches, set_switch


@click.group()
def workspace() -> None:
    """Turn parts of the product on and off."""


@workspace.command("set")
@click.argument("key", type=click.Choice(KEYS))
@click.argument("value", type=click.Choice(["on", "off"]))
def set_(key: str, value: str) -> None:
    """Set a key. It applies at the next request."""
    with transaction() as connection:
        set_switch(connection, COMMAND_LINE, key, on=value == "on")
    click.echo(f"{key} is {value}.")


@workspace.command()
def show() -> None:
    """Show every key."""
    with transaction() as connection:
        switches = get_switches(connection)
    print_table(("Key", "Value"), ((key, "on" if on else "off") for key, on in vars(switches).items()))
