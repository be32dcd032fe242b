"""Rules for a repository's name and for the address of its source."""

import os
import re
from urllib.parse import urlsplit

from dmr.foundation.errors import InvalidArgument
from dmr.foundation.settings import PUBLIC_FORGES, Settings, origin_of

MAX_SOURCE_CHARACTERS = 2000
# The portal's own first path segments. A test keeps this in step with the routes.
RESERVED_OWNERS = frozenset(
    {"account", "admin", "agent-access", "api", "llms.txt", "mcp", "oauth", "search", "sign-in", "sign-out", "static"}
    | {".well-known"}
)
_NAME = re.compile(r"(?!\.+/)[A-Za-z0-9._-]{1,100}/(?!\.+\Z)[A-Za-z0-9._@-]{1,100}")


def is_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def check_name(name: str) -> str:
    if not is_name(name):
        raise InvalidArgument("A repository's name is owner/name, made of letters, digits, dots, dashes and _.")
    if (owner := name.partition("/")[0].lower()) in RESERVED_OWNERS:
        raise InvalidArgument(f"The portal uses /{owner} itself. Choose another owner.")
    return name


def is_folder(source: str) -> bool:
    return source.startswith("/")


def normalise_source(text: str) -> str:
    """A git URL with no credential in it, or the absolute path of a folder."""
    text = text.strip()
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
    if "@" in parts.netloc or parts.query:
        raise InvalidArgument("Leave the user, password and query out of the URL. Give an access token separately.")
    return origin + parts.path.rstrip("/")


def normalise_portal_source(text: str, settings: Settings) -> str:
    """As `normalise_source`, but only https on an allowed host: a form must not reach the server's disk or network."""
    if not text.strip().lower().startswith("https://"):
        raise InvalidArgument("The URL must begin with https://. Add other sources with `dmr repo add`.")
    source = normalise_source(text)
    hosts = (*PUBLIC_FORGES, *settings.git_hosts)
    if urlsplit(source).netloc not in hosts:
        raise InvalidArgument(f"The host must be one of {', '.join(hosts)}. The setting DMR_GIT_HOSTS adds others.")
    return source


def suggest_name(source: str) -> str:
    """owner/name from a URL's last two segments, or local/<folder>."""
    remote = source.startswith("http")
    path = (urlsplit(source).path if "://" in source else source).removesuffix(".git")
    segments = [re.sub(r"[^A-Za-z0-9._-]+", "-", part).strip("-.")[:100] for part in path.split("/")]
    *parents, name = [segment for segment in segments if segment] or ["docs"]
    owner = parents[-1] if remote and parents else "local"
    return f"{owner}-docs/{name}" if owner.lower() in RESERVED_OWNERS else f"{owner}/{name}"
