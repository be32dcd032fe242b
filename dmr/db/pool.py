"""The process's one connection pool. Driver errors become product errors here and nowhere else.

Nothing outlives a transaction (no session lock, SET or LISTEN), so a transaction pooler may stand in front.
"""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

import gevent
import psycopg
from gevent import monkey
from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool, PoolTimeout

from dmr.db.queries import Connection, fetch_value
from dmr.errors import InvalidArgument, TimedOut, Unavailable

TRANSACTION_SECONDS = 15.0
# How long after its own statement_timeout a silent server is given up on.
BACKSTOP_GRACE_SECONDS = 0.25
CONNECT_SECONDS = 5
# Frees the locks of a process that froze or vanished inside a transaction.
IDLE_TRANSACTION_SECONDS = 120

_CONNECTION_OPTIONS = {
    "autocommit": True,
    "connect_timeout": CONNECT_SECONDS,
    "client_encoding": "utf8",
    "fallback_application_name": "dmr",
    "keepalives_idle": 30,
    "tcp_user_timeout": 60_000,
}


def connect(url: str) -> Connection:
    """One connection outside any pool, for commands. Raises Unavailable with the driver's reason."""
    try:
        return psycopg.connect(url, prepare_threshold=None, **_CONNECTION_OPTIONS)  # type: ignore[arg-type]
    except psycopg.ProgrammingError as error:
        raise InvalidArgument("DATABASE_URL is not a valid Postgres URL.") from error
    except psycopg.Error as error:
        raise Unavailable(f"Cannot reach the database at DATABASE_URL: {str(error).splitlines()[0]}") from error


class Database:
    def __init__(self, url: str, *, size: int) -> None:
        self.size = size
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            url,
            min_size=1,
            max_size=size,
            kwargs={**_CONNECTION_OPTIONS, "prepare_threshold": None},
            configure=_prepare_unless_pooled,
            # The pool's back-off doubles without end. Giving up early lets the next caller retry at once.
            reconnect_timeout=2,
            open=True,
        )

    def close(self) -> None:
        self._pool.close(timeout=1)

    def read(self, *, seconds: float = TRANSACTION_SECONDS) -> AbstractContextManager[Connection]:
        """A read-only transaction whose queries all see one snapshot, so never half of a sync."""
        return self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", seconds)

    def write(self, *, seconds: float = TRANSACTION_SECONDS) -> AbstractContextManager[Connection]:
        """A transaction that commits when its block ends without an exception."""
        return self._transaction("BEGIN", seconds)

    @contextmanager
    def _transaction(self, begin: str, seconds: float) -> Iterator[Connection]:
        deadline = time.monotonic() + seconds
        try:
            connection = self._begin(begin, deadline)
            with _backstop(deadline), self._lease(connection):
                yield connection
                connection.commit()
        except (PoolTimeout, psycopg.errors.QueryCanceled) as error:
            raise TimedOut("The database did not answer in time.") from error
        except (psycopg.Error, UnicodeEncodeError) as error:
            if isinstance(error, UnicodeEncodeError) or _is_refused_text(error):
                raise InvalidArgument("The text holds a character that cannot be stored.") from error
            raise Unavailable(f"The database failed ({type(error).__name__}).") from error

    def _begin(self, begin: str, deadline: float) -> Connection:
        """Check a connection out and begin on it, passing over those that died in the pool."""
        while True:
            # No backstop here: a gevent timeout that fires while waiting leaks the pool's slot.
            connection = self._pool.getconn(timeout=max(deadline - time.monotonic(), 0.001))
            milliseconds = max(int((deadline - time.monotonic()) * 1000), 1)
            try:
                with _backstop(deadline):
                    connection.execute(
                        f"{begin}; SET LOCAL statement_timeout = {milliseconds}; SET LOCAL jit = off;"
                        f" SET LOCAL idle_in_transaction_session_timeout = '{IDLE_TRANSACTION_SECONDS}s'",
                        prepare=False,
                    )
            except BaseException as error:
                died = connection.broken
                connection.close()
                self._pool.putconn(connection)
                if not (died and isinstance(error, psycopg.Error)):
                    raise
            else:
                return connection

    @contextmanager
    def _lease(self, connection: Connection) -> Iterator[None]:
        """Give the connection back idle, or closed when it was interrupted in mid-query."""
        try:
            yield
        except Exception:
            if connection.info.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
                with suppress(psycopg.Error):
                    connection.rollback()
            raise
        finally:
            if connection.info.transaction_status != TransactionStatus.IDLE:
                connection.close()
            self._pool.putconn(connection)


def _backstop(deadline: float) -> AbstractContextManager[object]:
    """Ends the wait for a frozen server, in a process that gevent has patched."""
    if not monkey.is_module_patched("socket"):
        return nullcontext()
    seconds = max(deadline - time.monotonic(), 0) + BACKSTOP_GRACE_SECONDS
    return gevent.Timeout(seconds, TimedOut("The database did not answer in time."))


def _is_refused_text(error: psycopg.Error) -> bool:
    """Whether the driver itself refused a parameter, as it does one that holds NUL."""
    return isinstance(error, psycopg.DataError) and error.sqlstate is None


def _prepare_unless_pooled(connection: Connection) -> None:
    """Prepared statements belong to one server process. A pooler gives itself away by a made-up process id."""
    if fetch_value(connection, "SELECT pg_backend_pid()") == connection.info.backend_pid:
        connection.prepare_threshold = 2
