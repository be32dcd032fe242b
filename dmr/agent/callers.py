"""Works out who is calling from the bearer credential, the only one that the endpoint knows."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass

from dmr.accounts import tokens
from dmr.accounts.secrets import hash_secret
from dmr.db.queries import Connection
from dmr.db.viewer import ANONYMOUS, SHARED, Viewer
from dmr.settings import Settings
from dmr.workspace.switches import Switches


@dataclass(frozen=True)
class Caller:
    viewer: Viewer
    ref: str
    # Set when the credential's last use is due to be written.
    record_use: Callable[[Connection], None] | None = None

    @property
    def is_user(self) -> bool:
        return self.viewer not in (ANONYMOUS, SHARED)


def find_caller(
    connection: Connection, settings: Settings, switches: Switches, authorization: str | None
) -> Caller | None:
    """None for every credential that is refused, whatever the reason."""
    if authorization is None:
        return Caller(ANONYMOUS, "anonymous") if switches.public and not settings.docs_api_key else None
    scheme, _, secret = authorization.strip().partition(" ")
    secret = secret.strip()
    if scheme.lower() != "bearer" or not secret:
        return None
    if settings.docs_api_key and hmac.compare_digest(hash_secret(secret), hash_secret(settings.docs_api_key)):
        return Caller(SHARED, "shared-key")
    if token := tokens.find_token(connection, secret):
        return _as_user(token, str(token.id), tokens.record_token_use)
    return None


def _as_user(credential: tokens.Credential, ref: str, record: Callable[[Connection, int], None]) -> Caller:
    if not credential.use_is_unrecorded:
        return Caller(credential.user_id, ref)
    return Caller(credential.user_id, ref, lambda connection: record(connection, credential.id))
