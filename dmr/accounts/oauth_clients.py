"""OAuth clients. Anyone may register one, so nothing that a client says about itself is trusted."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from dmr.accounts.secrets import hash_secret
from dmr.db.queries import Connection, execute, fetch_one
from dmr.foundation.errors import InvalidArgument
from dmr.foundation.names import tidy_name
from dmr.foundation.settings import is_confidential

MAX_UNUSED_CLIENTS = 1000
MAX_REDIRECT_URIS = 10
MAX_NAME_CHARACTERS = 100
UNUSED_CLIENT_DAYS = 30
# Printable ASCII, except the backslash, which browsers read as a slash, and #, since OAuth forbids a fragment.
_REDIRECT_URI = re.compile(r"[!\"$-\[\]-~]{1,2000}")
_BROWSER_SCHEMES = ("", "about", "blob", "data", "file", "filesystem", "ftp", "javascript", "vbscript", "ws", "wss")
_LOOPBACK_PORT = re.compile(r"^(http://(?:localhost|127\.0\.0\.1|\[::1\])):\d{1,5}(?=[/?]|$)")


@dataclass(frozen=True)
class Client:
    id: str
    secret_hash: bytes | None
    name: str
    redirect_uris: list[str]

    def may_redirect_to(self, uri: str) -> bool:
        """The URI must be one that was registered. On localhost any port will do: desktop apps take a free one."""
        return _LOOPBACK_PORT.sub(r"\1", uri) in (_LOOPBACK_PORT.sub(r"\1", each) for each in self.redirect_uris)


def describe_destination(uri: str) -> str:
    """What the consent page shows of a redirect URI: the host, or for an app something like cursor://callback."""
    parts = urlsplit(uri)
    return parts.hostname or "" if parts.scheme in ("http", "https") else f"{parts.scheme}://{parts.netloc}"


def register_client(connection: Connection, client_id: str, secret: str | None, name: str, uris: list[str]) -> None:
    """A client that is known by its metadata document is registered again each time that is read."""
    if not (0 < len(uris) <= MAX_REDIRECT_URIS and all(map(_is_safe, uris))):
        raise InvalidArgument(f"Give 1 to {MAX_REDIRECT_URIS} redirect URIs: https, loopback, or an app's own scheme.")
    execute(connection, "DELETE FROM oauth_connections WHERE expires_at < now()")
    # Among clients that nobody has consented to, delete the expired and, at the limit, the oldest. Refusing new ones
    # instead would let a flood of registrations lock everyone out.
    execute(
        connection,
        """
        DELETE FROM oauth_clients
        WHERE id IN (
            SELECT id
            FROM (
                SELECT id, expires_at, was_used,
                       row_number() OVER (PARTITION BY was_used ORDER BY expires_at DESC) AS rank
                FROM oauth_clients
                WHERE id NOT IN (SELECT client_id FROM oauth_connections)
            ) unused
            WHERE expires_at < now() OR (NOT was_used AND rank >= %(most)s)
        )
        """,
        most=MAX_UNUSED_CLIENTS,
    )
    execute(
        connection,
        """
        INSERT INTO oauth_clients (id, secret_hash, name, redirect_uris, expires_at)
        VALUES (%(id)s, %(secret_hash)s, %(name)s, %(uris)s, now() + make_interval(days => %(days)s))
        ON CONFLICT (id) DO UPDATE
        SET name = excluded.name, redirect_uris = excluded.redirect_uris,
            expires_at = greatest(oauth_clients.expires_at, excluded.expires_at)
        """,
        id=client_id,
        secret_hash=hash_secret(secret) if secret else None,
        name="".join(filter(str.isprintable, tidy_name(name))).strip()[:MAX_NAME_CHARACTERS] or "An unnamed client",
        uris=uris,
        days=UNUSED_CLIENT_DAYS,
    )


def find_client(connection: Connection, client_id: str) -> Client | None:
    query = "SELECT id, secret_hash, name, redirect_uris FROM oauth_clients WHERE id = %(id)s AND expires_at > now()"
    return fetch_one(connection, Client, query, id=client_id) if client_id.isprintable() else None


def _is_safe(uri: str) -> bool:
    try:
        parts = urlsplit(uri)
    except ValueError:
        return False
    if not _REDIRECT_URI.fullmatch(uri) or "@" in parts.netloc or parts.scheme in _BROWSER_SCHEMES:
        return False
    return is_confidential(uri) or parts.scheme != "http"
