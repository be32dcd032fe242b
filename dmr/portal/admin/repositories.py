"""Admin pages for repositories."""

import dataclasses

from flask import Blueprint, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from dmr import audit
from dmr.foundation.errors import InvalidArgument
from dmr.foundation.threads import deadline
from dmr.portal.context import actor, form_text, read, services, write
from dmr.search.embedding import get_progress
from dmr.sync.checking import list_broken
from dmr.sync.installation import find_listing_error
from dmr.sync.leases import is_worker_alive, request_sync
from dmr.sync.opening import check_source
from dmr.sync.state import find_states, get_state, list_problems
from dmr.workspace import grants, repositories
from dmr.workspace.addresses import normalise_portal_source, suggest_name
from dmr.workspace.credentials import NO_CREDENTIAL, Credential, encrypt_token, get_credential
from dmr.workspace.repositories import Configuration, ManagedRepository

CHECK_SECONDS = 15
REMOVE_SECONDS = 120
MAX_SHOWN_PROBLEMS = 1000

blueprint = Blueprint("repositories", __name__)


def get_managed(owner: str, name: str) -> ManagedRepository:
    with read() as connection:
        return repositories.get_repository(connection, f"{owner}/{name}")


def back_to(name: str, message: str) -> ResponseReturnValue:
    flash(message)
    return redirect(f"/admin/repositories/{name}", 303)


def _apply_form(base: Configuration) -> Configuration:
    return dataclasses.replace(
        base,
        name=form_text("name") or base.name,
        ref=form_text("ref") or None,
        docs=form_text("docs") or None,
        audience=form_text("audience") or base.audience,
        include=form_text("include").splitlines(),
        exclude=form_text("exclude").splitlines(),
    )


def _read_credential(source: str) -> Credential | None:
    """None when the form leaves the access token as it is."""
    if token := form_text("token"):
        return encrypt_token(services().settings, source, token)
    return NO_CREDENTIAL if "no_token" in request.form else None


def _check(wanted: Configuration, credential: Credential) -> None:
    with deadline(CHECK_SECONDS, InvalidArgument(f"The git server did not answer in {CHECK_SECONDS} seconds.")):
        check_source(services().settings, wanted, credential)


@blueprint.get("")
@blueprint.get("/repositories")
def index(error: str | None = None) -> str:
    with read() as connection:
        shown = {
            "repositories": repositories.list_repositories(connection),
            "states": find_states(connection),
            "worker_alive": is_worker_alive(connection),
            "github_error": find_listing_error(connection) if services().settings.github_app_id else None,
            "embedding": get_progress(connection) if services().embedder.enabled else None,
        }
    return render_template("admin/repositories.html", error=error, **shown)


@blueprint.post("/repositories")
def add() -> ResponseReturnValue:
    try:
        source = normalise_portal_source(form_text("source"), services().settings)
        wanted = _apply_form(Configuration(name=suggest_name(source), source=source))
        credential = _read_credential(source) or NO_CREDENTIAL
        _check(wanted, credential)
        with write() as connection:
            added = repositories.add_repository(connection, actor(), wanted, credential)
    except InvalidArgument as error:
        return index(str(error)), 400
    return back_to(added.name, "The repository is added. The worker syncs it now.")


@blueprint.get("/repositories/<owner>/<name>")
def show(owner: str, name: str, error: str | None = None) -> str:
    repository = get_managed(owner, name)
    with read() as connection:
        shown = {
            "grants": grants.list_grants(connection, repository),
            "problems": list_problems(connection, repository.id),
            "broken": list_broken(connection, repository.id),
            "sync": get_state(connection, repository.id),
            "has_token": get_credential(connection, repository.id) != NO_CREDENTIAL,
            "worker_alive": is_worker_alive(connection),
        }
    return render_template("admin/repository.html", managed=repository, most=MAX_SHOWN_PROBLEMS, error=error, **shown)


@blueprint.post("/repositories/<owner>/<name>")
def edit(owner: str, name: str) -> ResponseReturnValue:
    current = get_managed(owner, name)
    try:
        base: Configuration = current
        if form_text("source") not in ("", current.source):
            base = repositories.with_source(current, normalise_portal_source(form_text("source"), services().settings))
        wanted = repositories.check_configuration(_apply_form(base))
        credential = _read_credential(wanted.source)
        if form_text("token") or repositories.reads_differently(current, wanted):
            with read() as connection:
                stored = get_credential(connection, current.id, wanted.source)
            _check(wanted, credential or stored)
        with write() as connection:
            repositories.update_repository(connection, actor(), current, wanted, credential)
    except InvalidArgument as error:
        return show(owner, name, str(error)), 400
    return back_to(wanted.name, "Saved.")


@blueprint.post("/repositories/<owner>/<name>/sync")
def sync(owner: str, name: str) -> ResponseReturnValue:
    repository = get_managed(owner, name)
    with write() as connection:
        request_sync(connection, repository.id)
        audit.record(connection, actor(), "repository.sync_requested", repository.name)
    return back_to(repository.name, "The worker syncs it now.")


@blueprint.post("/repositories/<owner>/<name>/<any(block, unblock):action>")
def block(owner: str, name: str, action: str) -> ResponseReturnValue:
    repository = get_managed(owner, name)
    with write() as connection:
        repositories.set_blocked(connection, actor(), repository, blocked=action == "block")
    return back_to(repository.name, f"The repository is {action}ed.")


@blueprint.post("/repositories/<owner>/<name>/remove")
def remove(owner: str, name: str) -> ResponseReturnValue:
    repository = get_managed(owner, name)
    with services().database.write(seconds=REMOVE_SECONDS) as connection:
        repositories.remove_repository(connection, actor(), repository)
    flash(f"{repository.name} is removed.")
    return redirect("/admin/repositories", 303)
