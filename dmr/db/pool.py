"""The process's one connection pool. Driver errors become product errors here and nowhere else.

Nothing outlives a transaction (no session lock, SET or LISTEN), so a transaction pooler may stand in front.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TypeVar

import psycopg
from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool, PoolTimeout

from dmr.db.queries import Connection, fetch_value
from dmr.foundation import threads
from dmr.foundation.errors import InvalidArgument, TimedOut, Unavailable

TRANSACTION_SECONDS = 15.0
# How long after its own statement_timeout a silent server is given up on.
BACKSTOP_GRACE_SECONDS = 0.25
CONNECT_SECONDS = 5
END_SECONDS = 1.0

T = TypeVar("T")
# Planning a search's queries anew at each call costs more than running them.
_BEGIN_READ = (
    "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL jit = off;"
    " SET LOCAL plan_cache_mode = force_generic_plan"
)
# The timeout frees the locks of a process that froze or vanished inside its transaction.
_BEGIN_WRITE = "BEGIN; SET LOCAL jit = off; SET LOCAL idle_in_transaction_session_timeout = '120s'"

_CONNECTION_OPTIONS = {
    "autocommit": True,
    "connect_timeout": CONNECT_SECONDS,
    "client_encoding": "utf8",
    "fallback_application_name": "dmr",
    "keepalives_idle": 30,
    "tcp_user_timeout": 60_000,
}
_after_commit: dict[Connection, list[Callable[[], None]]] = {}


def connect(url: str) -> Connection:
    """One connection outside any pool, for commands. Raises Unavailable with the driver's reason."""
    try:
        return psycopg.connect(url, prepare_threshold=None, **_CONNECTION_OPTIONS)  # type: ignore[arg-type]
    except psycopg.ProgrammingError as error:
        raise InvalidArgument("DATABASE_URL is not a valid Postgres URL.") from error
    except psycopg.Error as error:
        raise Unavailable(f"Cannot reach the database at DATABASE_URL: {str(error).splitlines()[0]}") from error


def after_commit(connection: Connection, work: Callable[[], None]) -> None:
    """Run `work` once the connection's `Database.write` has committed, and never if it does not."""
    _after_commit.setdefault(connection, []).append(work)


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
        return self._transaction(_BEGIN_READ, seconds, writes=False)

    def write(self, *, seconds: float = TRANSACTION_SECONDS) -> AbstractContextManager[Connection]:
        """A transaction that commits when its block ends without an exception."""
        return self._transaction(_BEGIN_WRITE, seconds, writes=True)

    def ask(self, question: Callable[[Connection], T], *, seconds: float) -> T:
        """With no transaction around it, which saves two round trips. It must be safe to run twice."""
        with _translated():
            connection, answer = self._check_out(question, time.monotonic() + seconds)
        self._pool.putconn(connection)
        return answer

    @contextmanager
    def _transaction(self, begin: str, seconds: float, *, writes: bool) -> Iterator[Connection]:
        deadline = time.monotonic() + seconds

        def start(connection: Connection) -> None:
            milliseconds = max(int((deadline - time.monotonic()) * 1000), 1)
            connection.execute(f"{begin}; SET LOCAL statement_timeout = {milliseconds}", prepare=False)

        with _translated():
            connection, _ = self._check_out(start, deadline)
            # At a rollback the driver forgets its prepared statements.
            end = connection.rollback if writes else connection.commit
            try:
                with _backstop(deadline):
                    yield connection
                    if writes:
                        connection.commit()
            except BaseException:
                _after_commit.pop(connection, None)
                self._give_back(connection, end)
                raise
            waiting = _after_commit.pop(connection, ())
            # An answer need not wait for a read's end.
            threads.soon(lambda: self._give_back(connection, end))
            for work in waiting:
                work()

    def _check_out(self, first: Callable[[Connection], T], deadline: float) -> tuple[Connection, T]:
        """Take a connection and run `first` on it, passing over those that died in the pool."""
        while True:
            # No backstop here: a gevent timeout that fires while waiting leaks the pool's slot.
            connection = self._pool.getconn(timeout=max(deadline - time.monotonic(), 0.001))
            try:
                with _backstop(deadline):
                    return connection, first(connection)
            except BaseException as error:
                died = connection.broken
                self._discard(connection)
                if not (died and isinstance(error, psycopg.Error)):
                    raise

    def _discard(self, connection: Connection) -> None:
        try:
            # Closing alone would leave a query that waits for a lock on the server.
            if connection.info.transaction_status == TransactionStatus.ACTIVE:
                with suppress(psycopg.Error):
                    connection.cancel_safe(timeout=BACKSTOP_GRACE_SECONDS)
        finally:
            connection.close()
            self._pool.putconn(connection)

    def _give_back(self, connection: Connection, end: Callable[[], None]) -> None:
        """Idle, or closed when it was interrupted in mid-query."""
        try:
            if connection.pgconn.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
                with suppress(psycopg.Error, TimedOut), _backstop(time.monotonic() + END_SECONDS):
                    end()
        finally:
            if connection.pgconn.transaction_status == TransactionStatus.IDLE:
                self._pool.putconn(connection)
            else:
                self._discard(connection)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (PoolTimeout, psycopg.errors.QueryCanceled) as error:
        raise TimedOut("The database did not answer in time.") from error
    except (psycopg.Error, UnicodeEncodeError) as error:
        if isinstance(error, UnicodeEncodeError) or _is_refused_text(error):
            raise InvalidArgument("The text holds a character that cannot be stored.") from error
        raise Unavailable(f"The database failed ({type(error).__name__}).") from error


def _backstop(deadline: float) -> AbstractContextManager[object]:
    """Ends the wait for a frozen server."""
    seconds = max(deadline - time.monotonic(), 0) + BACKSTOP_GRACE_SECONDS
    return threads.deadline(seconds, TimedOut("The database did not answer in time."))


def _is_refused_text(error: psycopg.Error) -> bool:
    """Whether the driver itself refused a parameter, as it does one that holds NUL."""
    return isinstance(error, psycopg.DataError) and error.sqlstate is None


def _prepare_unless_pooled(connection: Connection) -> None:
    """Prepared statements belong to one server process. A pooler gives itself away by a made-up process id."""
    if fetch_value(connection, "SELECT pg_backend_pid()") == connection.info.backend_pid:
        connection.prepare_threshold = 2
