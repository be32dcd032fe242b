"""Rules for a repository's name and for the address of its source."""

import os
import re
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from dmr.foundation.errors import InvalidArgument
from dmr.foundation.names import tidy_name
from dmr.foundation.settings import PUBLIC_FORGES, Settings, origin_of
from dmr.pages.file_names import is_page_name

MAX_SOURCE_CHARACTERS = 2000
# The portal's own first path segments. A test keeps this in step with the routes.
RESERVED_OWNERS = frozenset(
    {"account", "admin", "agent-access", "api", "llms.txt", "mcp", "oauth", "search", "sign-in", "sign-out", "static"}
    | {".well-known"}
)
_NAME = re.compile(r"(?!\.+/)[A-Za-z0-9._-]{1,100}/(?!\.+\Z)[A-Za-z0-9._@-]{1,100}")


# What forges add to the query of their own pages.
_PAGE_OPTIONS = frozenset({"tab", "ref_type", "plain", "at"})
# A folder's or a file's page on GitLab, GitHub, Gitea or Bitbucket. What follows is a ref, and then a path.
_FORGE_PAGE = re.compile(r"(https?://[^/]++/[^/]++/.+?)/(?:-/)?(tree|blob|src)/(?:(?<=src/)(?:branch|tag)/)?(.+)")
MAX_REF_PARTS = 4


class Place(NamedTuple):
    source: str
    ref: str | None = None
    docs: str | None = None


def split_forge_page(url: str) -> tuple[str, str, list[str]] | None:
    """The repository's URL, the kind of page, and the segments of its ref and path."""
    page = _FORGE_PAGE.fullmatch(url)
    return (page[1], page[2], unquote(page[3]).split("/")) if page else None


def list_places(source: str) -> list[Place]:
    """What an address that was pasted from a forge may mean, best first. A branch's name may hold slashes."""
    if not (split := split_forge_page(source)):
        return [Place(source)]
    url, kind, parts = split
    is_file = kind == "blob" or (len(parts) > 1 and is_page_name(parts[-1]))
    folders = parts[:-1] if is_file and len(parts) > 1 else parts
    counts = range(1, min(len(folders), MAX_REF_PARTS) + 1)
    return [*(Place(url, "/".join(folders[:n]), "/".join(folders[n:]) or None) for n in counts), Place(source)]


def is_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def check_name(name: str) -> str:
    if not is_name(name):
        raise InvalidArgument(
            "A repository's name is owner/name, made of letters, digits, dots, dashes and _.", field="name"
        )
    if (owner := name.partition("/")[0].lower()) in RESERVED_OWNERS:
        raise InvalidArgument(f"The portal uses /{owner} itself. Choose another owner.", field="name")
    return name


def is_folder(source: str) -> bool:
    return source.startswith("/")


def is_same_source(one: str, other: str) -> bool:
    """A forge serves a repository with and without the .git at its end."""
    return one.removesuffix(".git") == other.removesuffix(".git")


def normalise_source(text: str) -> str:
    """A git URL with no credential in it, or the absolute path of a folder."""
    text = tidy_name(text) if "://" in text else text.strip()
    if not text or len(text) > MAX_SOURCE_CHARACTERS or not text.isprintable():
        raise InvalidArgument("The source must be a git URL or a folder.")
    if re.match(r"[\w.-]+@[\w.-]+:|ssh://|git://", text):
        raise InvalidArgument("Use the repository's https:// URL, with an access token if it is private.")
    if "://" not in text:
        return os.path.realpath(os.path.expanduser(text))  # noqa: PTH111 (Path raises for an unknown ~user.)
    try:
        parts = urlsplit(text)
        origin = origin_of(text)
    except ValueError as error:
        raise InvalidArgument("The source is not a valid URL.") from error
    if parts.scheme == "file":
        return f"file://{parts.path.rstrip('/')}"
    if parts.scheme not in ("http", "https") or not parts.hostname or "\\" in text:
        raise InvalidArgument("A git URL begins with https://, http:// or file://.")
    if "@" in parts.netloc or not _PAGE_OPTIONS.issuperset(parse_qs(parts.query, keep_blank_values=True)):
        raise InvalidArgument("Leave the user, password and query out of the URL. Give an access token separately.")
    return origin + parts.path.rstrip("/")


def normalise_portal_source(text: str, settings: Settings) -> str:
    """As `normalise_source`, but only https on an allowed host: a form must not reach the server's disk or network."""
    if not tidy_name(text).lower().startswith("https://"):
        raise InvalidArgument(
            "The URL must begin with https://. Add other sources with `dmr repo add`.", field="source"
        )
    try:
        source = normalise_source(text)
    except InvalidArgument as error:
        raise InvalidArgument(str(error), field="source") from error
    hosts = (*PUBLIC_FORGES, *settings.git_hosts)
    if urlsplit(source).netloc not in hosts:
        raise InvalidArgument(
            f"The host must be one of {', '.join(hosts)}. The setting DMR_GIT_HOSTS adds others.", field="source"
        )
    return source


def suggest_name(source: str) -> str:
    """owner/name from a URL's last two segments, or local/<folder>."""
    source, remote = list_places(source)[0].source, source.startswith("http")
    path = (urlsplit(source).path if "://" in source else source).removesuffix(".git")
    segments = [re.sub(r"[^A-Za-z0-9._-]+", "-", part).strip("-.")[:100] for part in path.split("/")]
    *parents, name = [segment for segment in segments if segment] or ["docs"]
    # An organisation can have both .github and github.
    if remote and path.endswith(f"/.{name}"):
        name = f".{name[:99]}"
    owner = parents[-1] if remote and parents else "local"
    return f"{owner}-docs/{name}" if owner.lower() in RESERVED_OWNERS else f"{owner}/{name}"
