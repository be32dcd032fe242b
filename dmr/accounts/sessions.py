"""Signing in: passwords, one-time links and the sessions that they open."""

from dmr import audit
from dmr.accounts.attempts import count_attempt, forget_attempts, refund_attempt
from dmr.accounts.passwords import password_matches, turn_to_hash
from dmr.accounts.secrets import hash_secret, make_secret
from dmr.accounts.users import User, find_user, normalise_email
from dmr.db.pool import Database
from dmr.db.queries import Connection, execute, fetch_one, fetch_value
from dmr.foundation.errors import InvalidArgument, NotFound

SESSION_DAYS = 14
LINK_DAYS = 7
MAX_ATTEMPTS_PER_EMAIL = 10
MAX_ATTEMPTS_PER_ADDRESS = 100


def check_password(database: Database, email: str, password: str, address: str, browser: str | None = None) -> User:
    """The user with that email and password. `address` is the client's IP address.

    `browser` names a browser in which that person has signed in before. Its attempts are counted apart, so that a
    stranger's guesses cannot lock them out of it.

    Raises Throttled after too many attempts. An unknown email, a disabled user and a wrong password all raise the same
    InvalidArgument, so that the answer does not reveal which accounts exist.
    """
    email = normalise_email(email)
    own_key, address_key = f"browser:{browser}:{email}" if browser else f"email:{email}", f"address:{address}"
    # An attempt is counted before its slow check, or many guesses sent at once would all get under the limit. It is
    # counted only when its turn comes, so that right passwords which are waiting do not fill the limit.
    with turn_to_hash():
        with database.write() as connection:
            if not browser:
                count_attempt(connection, address_key, limit=MAX_ATTEMPTS_PER_ADDRESS)
            count_attempt(connection, own_key, limit=MAX_ATTEMPTS_PER_EMAIL)
            user = find_user(connection, email)
            query = "SELECT password_hash FROM users WHERE email = %(email)s AND NOT disabled"
            password_hash = fetch_value(connection, query, email=email)
        if not password_matches(password, password_hash) or user is None:
            raise InvalidArgument("The email or the password is wrong.", field="password")
        with database.write() as connection:
            if not browser:
                refund_attempt(connection, address_key)
            forget_attempts(connection, own_key)
    return user


def open_session(connection: Connection, user: User) -> str:
    execute(connection, "DELETE FROM sessions WHERE user_id = %(id)s AND expires_at < now()", id=user.id)
    secret = make_secret()
    execute(
        connection,
        """
        INSERT INTO sessions (hash, user_id, expires_at)
        VALUES (%(hash)s, %(id)s, now() + make_interval(days => %(days)s))
        """,
        hash=hash_secret(secret),
        id=user.id,
        days=SESSION_DAYS,
    )
    return secret


def find_session_user(connection: Connection, secret: str) -> User | None:
    return fetch_one(
        connection,
        User,
        """
        SELECT u.id, u.email, u.admin, u.disabled
        FROM sessions s
        JOIN users u ON u.id = s.user_id
        WHERE s.hash = %(hash)s AND s.expires_at > now() AND NOT u.disabled
        """,
        hash=hash_secret(secret),
    )


def close_session(connection: Connection, secret: str) -> None:
    execute(connection, "DELETE FROM sessions WHERE hash = %(hash)s", hash=hash_secret(secret))


def close_sessions(connection: Connection, actor: str, user: User) -> None:
    execute(connection, "DELETE FROM sessions WHERE user_id = %(id)s", id=user.id)
    audit.record(connection, actor, "user.signed_out", user.email)


def create_link(connection: Connection, actor: str, user: User, origin: str) -> str:
    """The URL of a one-time invitation or reset link, which replaces any that the user had."""
    if user.disabled:
        raise InvalidArgument("That user is disabled.")
    secret = make_secret()
    execute(
        connection,
        """
        INSERT INTO sign_in_links (user_id, hash, expires_at)
        VALUES (%(id)s, %(hash)s, now() + make_interval(days => %(days)s))
        ON CONFLICT (user_id) DO UPDATE SET hash = excluded.hash, expires_at = excluded.expires_at
        """,
        id=user.id,
        hash=hash_secret(secret),
        days=LINK_DAYS,
    )
    audit.record(connection, actor, "user.link_created", user.email)
    # A browser does not send what follows the #, so no router or proxy can log it.
    return f"{origin}/sign-in/link#{secret}"


def get_link_user(connection: Connection, secret: str, *, spend: bool) -> User:
    """The user whom a one-time link is for. With `spend`, the link stops working. Raises NotFound."""
    user = fetch_one(
        connection,
        User,
        """
        SELECT u.id, u.email, u.admin, u.disabled
        FROM sign_in_links l
        JOIN users u ON u.id = l.user_id
        WHERE l.hash = %(hash)s AND l.expires_at > now() AND NOT u.disabled
        """,
        hash=hash_secret(secret),
    )
    query = "DELETE FROM sign_in_links WHERE hash = %(hash)s"
    if user is None or (spend and not execute(connection, query, hash=hash_secret(secret))):
        raise NotFound("This link has been used or has expired. Ask an administrator for a new one.")
    return user
