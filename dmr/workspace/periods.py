"""The workspace's keys that hold a number of days, or are off."""

from psycopg import sql

from dmr import audit
from dmr.db.queries import Connection, execute, fetch_rows
from dmr.foundation.errors import InvalidArgument

PERIOD_KEYS = ("sso-days", "audit-days")
MAX_DAYS = 36_500


def get_periods(connection: Connection) -> dict[str, int | None]:
    query = sql.SQL("SELECT {} FROM workspace").format(sql.SQL(", ").join(map(_name_column, PERIOD_KEYS)))
    return dict(zip(PERIOD_KEYS, fetch_rows(connection, query)[0], strict=True))


def set_period(connection: Connection, actor: str, key: str, typed: str) -> None:
    """`typed` is a number of days, or "off" or nothing."""
    typed = typed.strip().lower() or "off"
    if typed != "off" and not (typed.isdecimal() and len(typed) < 10 and 1 <= int(typed) <= MAX_DAYS):
        raise InvalidArgument(f"{key} is a whole number of days from 1 to {MAX_DAYS:,}, or off.", field=key)
    old, new = get_periods(connection)[key], None if typed == "off" else int(typed)
    if new != old:
        execute(connection, sql.SQL("UPDATE workspace SET {} = %(days)s").format(_name_column(key)), days=new)
        audit.record(connection, actor, "workspace.changed", key, typed, [(key, old or "off", new or "off")])


def _name_column(key: str) -> sql.Identifier:
    return sql.Identifier(key.replace("-", "_"))
