"""Encrypts the access tokens of private sources. The first key encrypts, and any of them decrypts."""

import base64

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from dmr import audit
from dmr.db.queries import Connection, execute, fetch_rows
from dmr.foundation.errors import InvalidArgument, SourceError
from dmr.foundation.settings import Settings, get_secret_key, is_confidential, origin_of

MAX_TOKEN_CHARACTERS = 4096


def encrypt_token(settings: Settings, source: str, token: str) -> str:
    """The source's origin is sealed in with the token, so that it cannot follow an edit to another host."""
    token = token.strip()
    if not (0 < len(token) <= MAX_TOKEN_CHARACTERS and token.isascii() and token.isprintable()):
        raise InvalidArgument("An access token is one line of ASCII text.")
    if not is_confidential(source):
        raise InvalidArgument("An access token is sent only to an https:// source.")
    return _keys(settings).encrypt(f"{origin_of(source)}\n{token}".encode()).decode()


def decrypt_token(settings: Settings, source: str, encrypted: str) -> str:
    try:
        origin, _, token = _keys(settings).decrypt(encrypted).decode().partition("\n")
    except InvalidToken as error:
        raise SourceError(
            "No key decrypts the access token. Put the old key in DMR_ENCRYPTION_KEYS, or set the token again."
        ) from error
    if origin != origin_of(source):
        raise SourceError("The access token was given for another host. Set it again.")
    return token


def rotate_tokens(connection: Connection, actor: str, settings: Settings) -> int:
    """Encrypt every token again with the first key, and return how many there are."""
    stored = fetch_rows(
        connection,
        "SELECT id, name, encrypted_token FROM repositories WHERE encrypted_token IS NOT NULL FOR NO KEY UPDATE",
    )
    for repository_id, name, encrypted in stored:
        try:
            rotated = _keys(settings).rotate(encrypted).decode()
        except InvalidToken as error:
            raise InvalidArgument(f"No key decrypts the access token of {name}, so nothing was changed.") from error
        query = "UPDATE repositories SET encrypted_token = %(token)s WHERE id = %(id)s"
        execute(connection, query, token=rotated, id=repository_id)
    audit.record(connection, actor, "keys.rotated", "access tokens", str(len(stored)))
    return len(stored)


def _keys(settings: Settings) -> MultiFernet:
    secrets = (*settings.encryption_keys, get_secret_key(settings))
    derived = (HKDF(SHA256(), 32, None, b"dmr access tokens").derive(secret.encode()) for secret in secrets)
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in derived])
