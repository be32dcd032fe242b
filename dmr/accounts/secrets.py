"""Random credentials. Unlike passwords they cannot be guessed, so a fast, unsalted hash is safe to store."""

import hashlib
import hmac
import secrets


def make_secret(prefix: str = "") -> str:
    return prefix + secrets.token_urlsafe(32)


def hash_secret(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def is_same_secret(given: str, expected: str) -> bool:
    """It takes as long wherever they differ."""
    return hmac.compare_digest(hash_secret(given), hash_secret(expected))
