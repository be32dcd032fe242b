"""Password rules and hashing. Hashing is slow on purpose, so do it with no database connection held."""

import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

from werkzeug.security import check_password_hash, generate_password_hash

from dmr.foundation.errors import InvalidArgument, Throttled
from dmr.foundation.threads import off_loop

MIN_PASSWORD_CHARACTERS = 10
MAX_PASSWORD_CHARACTERS = 1024
# One hash takes 32 MB and a core, so only this many run at once in a process. The others wait their turn.
MAX_HASHES = 2
WAIT_SECONDS = 20

_turns = threading.BoundedSemaphore(MAX_HASHES)


@contextmanager
def turn_to_hash() -> Iterator[None]:
    """Raises Throttled when the wait is too long."""
    if not _turns.acquire(timeout=WAIT_SECONDS):
        raise Throttled("Many people are signing in. Try again in a moment.")
    try:
        yield
    finally:
        _turns.release()


def hash_password(password: str) -> str:
    if not MIN_PASSWORD_CHARACTERS <= len(password) <= MAX_PASSWORD_CHARACTERS:
        raise InvalidArgument(
            f"A password needs {MIN_PASSWORD_CHARACTERS} to {MAX_PASSWORD_CHARACTERS:,} characters.", field="password"
        )
    with turn_to_hash():
        return _hash(password)


def password_matches(password: str, password_hash: str | None) -> bool:
    """Call it in a `turn_to_hash`. It takes as long with no hash as with one, so timing tells of no account."""
    if password_hash is None:
        _hash(password)
        return False
    return off_loop(lambda: check_password_hash(password_hash, unicodedata.normalize("NFKC", password)))


def _hash(password: str) -> str:
    return off_loop(lambda: generate_password_hash(unicodedata.normalize("NFKC", password)))
