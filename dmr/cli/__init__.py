"""The `dmr` command."""

import sys
from typing import NoReturn

import click

from dmr import __version__
from dmr.cli import access, embedding, processes, repositories, serve, syncing, tokens, users, validate, workspace
from dmr.errors import ProductError


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="DocMyRepos")
def dmr() -> None:
    """Serve the Markdown in git repositories to AI agents and to people."""


for command in (
    serve.serve,
    repositories.repo,
    syncing.sync,
    embedding.embed,
    processes.worker,
    processes.migrate,
    users.user,
    access.group,
    tokens.token,
    workspace.workspace,
    validate.validate,
):
    dmr.add_command(command)


def main() -> None:
    try:
        dmr(prog_name="dmr")
    except ProductError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.strerror}: {error.filename}" if error.filename else str(error))


def _fail(message: str) -> NoReturn:
    click.echo(f"Error: {message}", err=True)
    sys.exit(1)
