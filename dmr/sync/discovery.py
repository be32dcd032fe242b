"""Keeps the repositories in step with a GitHub App's installation. What leaves it is hidden, and never deleted."""

import dataclasses
import fnmatch
import logging

from dmr import audit
from dmr.db.pool import Database
from dmr.db.queries import Connection, execute, fetch_column, fetch_value
from dmr.errors import InvalidArgument, SourceError
from dmr.logs import log
from dmr.settings import Settings
from dmr.sync.github import Listed, Listing, get_installation
from dmr.workspace import repositories
from dmr.workspace.addresses import normalise_source, suggest_name
from dmr.workspace.repositories import Configuration, ManagedRepository

ACTOR = "GitHub App"
APPLY_SECONDS = 120
MAX_ERROR_CHARACTERS = 1000
_LOCK_KEY = 0x646D7267


def request_discovery(connection: Connection) -> None:
    execute(connection, "UPDATE workspace SET github_due_at = least(github_due_at, now())")


def find_discovery_error(connection: Connection) -> str | None:
    error: str | None = fetch_value(connection, "SELECT github_error FROM workspace")
    return error


def discover_if_due(database: Database, settings: Settings) -> None:
    if get_installation(settings).seconds_to_wait:
        return
    with database.write() as connection:
        query = (
            "UPDATE workspace SET github_due_at = now() + make_interval(secs => %(secs)s) WHERE github_due_at <= now()"
        )
        due = execute(connection, query, secs=settings.sync_interval_seconds)
    if due:
        discover(database, settings)


def discover(database: Database, settings: Settings) -> str | None:
    """Returns what went wrong, which is also kept for administrators."""
    try:
        listing = get_installation(settings).list_repositories()
        with database.write(seconds=APPLY_SECONDS) as connection:
            problems = _apply(connection, settings, listing)
    except SourceError as failure:
        problems = [str(failure)]
    error = " ".join(problems)[:MAX_ERROR_CHARACTERS] or None
    with database.write() as connection:
        execute(connection, "UPDATE workspace SET github_error = %(error)s", error=error)
    log("discovery.finished", level=logging.WARNING if error else logging.INFO, outcome="failed" if error else "ok")
    return error


def _apply(connection: Connection, settings: Settings, listing: Listing) -> list[str]:
    execute(connection, "SELECT pg_advisory_xact_lock(%(key)s)", key=_LOCK_KEY)
    known = {each.github_id: each for each in repositories.list_repositories(connection) if each.github_id}
    listed = {each.id for each in listing.repositories}
    wanted = {each.id: each for each in listing.repositories if _is_wanted(settings, each)}
    problems = [] if listing.complete else ["GitHub's listing was incomplete, so nothing was removed."]
    for github_id, current in known.items():
        if github_id in listed or listing.complete:
            _set_withdrawn(connection, current, withdrawn=github_id not in wanted)
    # Renames first, since they may free a name.
    for each in sorted(wanted.values(), key=lambda each: each.id not in known):
        try:
            _follow(connection, settings, each, known.get(each.id))
        except InvalidArgument as error:
            problems.append(str(error))
    return problems


def _is_wanted(settings: Settings, listed: Listed) -> bool:
    def matches(patterns: tuple[str, ...]) -> bool:
        names = (listed.name.lower(), listed.name.lower().partition("/")[2])
        return any(fnmatch.fnmatchcase(name, pattern.lower()) for name in names for pattern in patterns)

    return not listed.archived and matches(settings.github_include) and not matches(settings.github_exclude)


def _follow(connection: Connection, settings: Settings, listed: Listed, current: ManagedRepository | None) -> None:
    if not get_installation(settings).serves(listed.url):
        raise InvalidArgument("GitHub gave a clone URL on another host, and it was not followed.")
    source = normalise_source(listed.url)
    name = suggest_name(source)
    audience = settings.github_private_audience if listed.private else "members"
    if current is None:
        _free_name(connection, name)
        wanted = Configuration(name=name, source=source, audience=audience, github_id=listed.id)
        repositories.add_repository(connection, ACTOR, wanted)
    turned_private = fetch_column(
        connection,
        """
        UPDATE repositories SET github_private = %(private)s
        WHERE github_id = %(id)s AND github_private <> %(private)s
        RETURNING github_private
        """,
        id=listed.id,
        private=listed.private,
    )
    if current is None:
        return
    # Before the rename, which may be refused.
    if any(turned_private) and current.audience != "restricted":
        repositories.update_repository(connection, ACTOR, current, dataclasses.replace(current, audience=audience))
    if source != current.source:
        # A name that an administrator chose is kept.
        name = name if current.name == suggest_name(current.source) else current.name
        _free_name(connection, name)
        repositories.update_repository(
            connection, ACTOR, current, dataclasses.replace(current, name=name, source=source)
        )


def _free_name(connection: Connection, name: str) -> None:
    """A repository made anew under an old name is another one, and inherits neither content nor grants."""
    if (holder := repositories.find_repository(connection, name)) and holder.withdrawn:
        aside = dataclasses.replace(holder, name=f"{holder.name[:80]}@{holder.github_id}")
        repositories.update_repository(connection, ACTOR, holder, aside)


def _set_withdrawn(connection: Connection, repository: ManagedRepository, *, withdrawn: bool) -> None:
    if withdrawn != repository.withdrawn:
        query = "UPDATE repositories SET withdrawn = %(withdrawn)s, sync_due_at = now() WHERE id = %(id)s"
        execute(connection, query, withdrawn=withdrawn, id=repository.id)
        audit.record(connection, ACTOR, "repository.withdrawn" if withdrawn else "repository.restored", repository.name)
