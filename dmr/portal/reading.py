"""Home, a repository, and whatever lies below it: a page, its Markdown, an image or a folder."""

from typing import Any

from flask import Blueprint, Response, abort, g, redirect, render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from werkzeug.routing import BaseConverter, ValidationError

from dmr.catalog import documents, repositories, tree
from dmr.catalog.documents import Document
from dmr.catalog.repositories import Repository
from dmr.catalog.targets import find_targets
from dmr.catalog.urls import page_path
from dmr.db.queries import Connection
from dmr.foundation.threads import off_loop
from dmr.okf import lifecycle
from dmr.pages.links import find_image_type
from dmr.pages.parsing import parse_document
from dmr.pages.rendering import render_html
from dmr.portal.context import page_number, read, viewer
from dmr.portal.guard import access
from dmr.workspace.addresses import RESERVED_OWNERS

FOLDER_PAGE_ENTRIES = 200
MAX_OUTLINE_HEADINGS = 200
# The address of the root folder's listing. No document has it, since hidden files are not synced.
ROOT_FOLDER = ".files"
# An SVG opened by itself is a document. This lets it be styled and nothing else.
_IMAGE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"

blueprint = Blueprint("reading", __name__)


class OwnerConverter(BaseConverter):
    """Keeps /<owner>/<name> from capturing the portal's own addresses."""

    def to_python(self, value: str) -> str:
        if value.lower() in RESERVED_OWNERS:
            raise ValidationError
        return value


def get_repository(connection: Connection, owner: str, name: str) -> Repository:
    found = repositories.list_repositories(connection, viewer(), name=f"{owner}/{name}")
    return found[0] if found else abort(404 if viewer().is_user else 401)


@blueprint.get("/")
@access("readers")
def home() -> str:
    with read() as connection:
        return render_template("home.html", repositories=repositories.list_repositories(connection, viewer()))


@blueprint.get("/<owner:owner>/<name>")
@blueprint.get("/<owner:owner>/<name>/")
@access("readers")
def repository_page(owner: str, name: str) -> str:
    with read() as connection:
        repository = get_repository(connection, owner, name)
        vocabulary = repositories.get_vocabulary(connection, viewer(), repository, limit=20)
        front = documents.find_front_page(connection, viewer(), repository)
        around = _surroundings(connection, repository, "")
    body = _render(repository, front, drop_title=False) if front else None
    return render_template("repository.html", vocabulary=vocabulary, body=body, **around)


def _accepts_markdown() -> bool:
    offered = ("text/html", "text/markdown")
    # On a tie the one that the client names first wins.
    named = (kind.partition(";")[0] for kind, quality in request.accept_mimetypes if quality)
    return next((kind for kind in named if kind in offered), None) == "text/markdown"


@blueprint.get("/<owner:owner>/<name>/<path:rest>")
@access("readers", text=lambda: request.path.endswith(".md") or _accepts_markdown())
def below(owner: str, name: str, rest: str) -> ResponseReturnValue:
    with read() as connection:
        repository = get_repository(connection, owner, name)
        document = documents.find_document(connection, viewer(), repository, route=rest)
        if document is None:
            return _find_other(connection, repository, rest)
        if _accepts_markdown() or _holds_token():
            return _markdown(document)
        successor = documents.find_successor(connection, viewer(), repository, document)
        around = _surroundings(connection, repository, document.path)
    headings = document.headings
    titled = bool(headings) and headings[0].depth == 1 and headings[0].text == document.title
    return render_template(
        "document.html",
        document=document,
        body=_render(repository, document, drop_title=titled),
        title_slug=headings[0].slug if titled else None,
        outline=[each for each in headings[titled:] if each.depth <= 3 and each.text][:MAX_OUTLINE_HEADINGS],
        successor=successor,
        trust=lifecycle.derive_trust(document.frontmatter),
        review_date=lifecycle.parse_timestamp(document.stale_after),
        **around,
    )


def _holds_token() -> bool:
    """A token opens Markdown, and no page or image."""
    return viewer().is_user and not g.user


def _markdown(document: Document) -> Response:
    return Response(document.source, mimetype="text/markdown", headers={"Vary": "Accept"})


def _find_other(connection: Connection, repository: Repository, rest: str) -> ResponseReturnValue:
    if rest.endswith(".md") and (raw := documents.find_document(connection, viewer(), repository, route=rest[:-3])):
        return _markdown(raw)
    if _holds_token():
        abort(404)
    if (kind := find_image_type(rest)) and (image := documents.find_image(connection, viewer(), repository, rest)):
        headers = {"Content-Security-Policy": _IMAGE_POLICY, "Cache-Control": "private, no-cache"}
        response = Response(image, headers=headers, content_type=kind)
        response.add_etag()
        return response.make_conditional(request)
    folder = "" if rest == ROOT_FOLDER else rest.rstrip("/")
    outline = tree.get_outline(connection, viewer(), repository)
    if folder in outline:
        return _folder_page(connection, repository, outline, folder)
    if moved := documents.find_document(connection, viewer(), repository, path=folder, route=folder):
        return redirect(page_path(repository.name, moved.route))
    return abort(404)


def _folder_page(connection: Connection, repository: Repository, outline: tree.Outline, folder: str) -> str:
    """Its subfolders, then its documents, as one paged list."""
    children = outline.children.get(folder, [])
    start = (page_number() - 1) * FOLDER_PAGE_ENTRIES
    folders = children[start : start + FOLDER_PAGE_ENTRIES]
    offset, limit = max(start - len(children), 0), FOLDER_PAGE_ENTRIES - len(folders)
    return render_template(
        "folder.html",
        folder=folder,
        folders=folders,
        entries=tree.list_folder(connection, viewer(), repository, folder, offset=offset, limit=limit),
        page=page_number(),
        more=start + FOLDER_PAGE_ENTRIES < len(children) + outline.counts.get(folder, 0),
        **_surroundings(connection, repository, f"{folder}/ "),
    )


def _surroundings(connection: Connection, repository: Repository, current: str) -> dict[str, Any]:
    outline = tree.get_outline(connection, viewer(), repository)
    return {
        "repository": repository,
        "tree": tree.build_tree(connection, viewer(), repository, outline, current),
        "current": current,
        "ancestors": tree.list_ancestors(current),
    }


def _render(repository: Repository, document: Document, *, drop_title: bool) -> Markup:
    parsed = off_loop(lambda: parse_document(document.path, document.source))
    with read() as connection:
        targets = find_targets(connection, viewer(), repository, parsed)
    return Markup(off_loop(lambda: render_html(parsed, link=targets.link, image=targets.image, drop_title=drop_title)))
