"""The trail of administrative and token actions, kept in Postgres and written to the log."""

from dataclasses import dataclass
from datetime import datetime

from dmr.db.pool import after_commit
from dmr.db.queries import Connection, execute, fetch_all
from dmr.foundation.logs import log

COMMAND_LINE = "command line"


@dataclass(frozen=True)
class AuditEvent:
    id: int
    at: datetime
    actor: str
    action: str
    target: str
    detail: str


def record(connection: Connection, actor: str, action: str, target: str, detail: str = "") -> None:
    """An action that is rolled back leaves neither a row nor a line."""
    fields = {"actor": actor, "action": action, "target": target, "detail": detail}
    execute(
        connection,
        """
        INSERT INTO audit_events (actor, action, target, detail)
        VALUES (%(actor)s, %(action)s, %(target)s, %(detail)s)
        """,
        **fields,
    )
    after_commit(connection, lambda: log("audit.recorded", actor=actor, action=action, target=target, detail=detail))


def list_events(connection: Connection, *, offset: int, limit: int) -> list[AuditEvent]:
    """Newest first."""
    return fetch_all(
        connection,
        AuditEvent,
        """
        SELECT id, at, actor, action, target, detail
        FROM audit_events
        ORDER BY id DESC
        OFFSET %(offset)s LIMIT %(limit)s
        """,
        offset=offset,
        limit=limit,
    )
