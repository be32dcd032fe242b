"""Limits how often someone may try a password or register a client. Postgres holds the counts for all processes."""

from dmr.accounts.secrets import hash_secret
from dmr.db.queries import Connection, execute, fetch_value
from dmr.foundation.errors import Throttled

WINDOW_MINUTES = 15


def count_attempt(connection: Connection, key: str, *, limit: int) -> None:
    """Count one attempt. Raises Throttled if `key` has already been tried `limit` times in the window."""
    execute(
        connection,
        """
        DELETE FROM attempts
        WHERE key IN (SELECT key FROM attempts WHERE expires_at < now() FOR UPDATE SKIP LOCKED)
        """,
    )
    count = fetch_value(
        connection,
        """
        INSERT INTO attempts (key, count, expires_at)
        VALUES (%(key)s, 1, now() + make_interval(mins => %(minutes)s))
        ON CONFLICT (key) DO UPDATE SET count = attempts.count + 1
        RETURNING count
        """,
        key=hash_secret(key),
        minutes=WINDOW_MINUTES,
    )
    if count > limit:
        raise Throttled(f"Too many attempts. Try again in {WINDOW_MINUTES} minutes.")


def refund_attempt(connection: Connection, key: str) -> None:
    """Take back the count of one attempt that succeeded, and leave the failures counted."""
    execute(connection, "UPDATE attempts SET count = count - 1 WHERE key = %(key)s", key=hash_secret(key))


def forget_attempts(connection: Connection, key: str) -> None:
    execute(connection, "DELETE FROM attempts WHERE key = %(key)s", key=hash_secret(key))
