"""Password rules and hashing. Hashing is slow on purpose, so do it with no database connection held."""

import unicodedata

from werkzeug.security import check_password_hash, generate_password_hash

from dmr.foundation.errors import InvalidArgument
from dmr.foundation.threads import off_loop

MIN_PASSWORD_CHARACTERS = 10
MAX_PASSWORD_CHARACTERS = 1024


def hash_password(password: str) -> str:
    if not MIN_PASSWORD_CHARACTERS <= len(password) <= MAX_PASSWORD_CHARACTERS:
        raise InvalidArgument(f"A password needs {MIN_PASSWORD_CHARACTERS} to {MAX_PASSWORD_CHARACTERS:,} characters.")
    return _hash(password)


def password_matches(password: str, password_hash: str | None) -> bool:
    """Takes as long with no hash as with one, so that timing does not tell which accounts exist."""
    if password_hash is None:
        _hash(password)
        return False
    return off_loop(lambda: check_password_hash(password_hash, unicodedata.normalize("NFKC", password)))


def _hash(password: str) -> str:
    return off_loop(lambda: generate_password_hash(unicodedata.normalize("NFKC", password)))
