"""Groups of users, to which repositories can be granted."""

from collections.abc import Collection
from dataclasses import dataclass

from dmr import audit
from dmr.accounts.users import User
from dmr.db.queries import Connection, execute, fetch_all, fetch_column, fetch_value
from dmr.foundation.errors import InvalidArgument, NotFound

MAX_NAME_CHARACTERS = 256


@dataclass(frozen=True)
class Group:
    name: str
    members: list[str]


def list_groups(connection: Connection) -> list[Group]:
    return fetch_all(
        connection,
        Group,
        """
        SELECT g.name, array_remove(array_agg(u.email ORDER BY u.email), NULL) AS members
        FROM groups g
        LEFT JOIN group_members m ON m.group_id = g.id
        LEFT JOIN users u ON u.id = m.user_id
        GROUP BY g.name
        ORDER BY g.name
        """,
    )


def add_group(connection: Connection, actor: str, name: str, members: Collection[User] = ()) -> None:
    """Create the group unless it exists, and add the members.

    A member added here stays, even if the identity provider does not list them in the group at their next sign-in.
    """
    name = name.strip()
    if not _is_name(name):
        raise InvalidArgument(f"A group needs a name of 1 to {MAX_NAME_CHARACTERS} printable characters.")
    if execute(connection, "INSERT INTO groups (name) VALUES (%(name)s) ON CONFLICT DO NOTHING", name=name):
        audit.record(connection, actor, "group.added", name)
    for user in members:
        query = """
            INSERT INTO group_members (user_id, group_id)
            VALUES (%(user_id)s, %(group_id)s)
            ON CONFLICT (user_id, group_id) DO UPDATE SET from_provider = false
        """
        execute(connection, query, user_id=user.id, group_id=_get_id(connection, name))
        audit.record(connection, actor, "group.member_added", name, user.email)


def remove_group(connection: Connection, actor: str, name: str) -> None:
    """Also removes the access to repositories that was granted to the group."""
    execute(connection, "DELETE FROM groups WHERE id = %(id)s", id=_get_id(connection, name))
    audit.record(connection, actor, "group.removed", name)


def remove_member(connection: Connection, actor: str, name: str, user: User) -> None:
    query = "DELETE FROM group_members WHERE user_id = %(user_id)s AND group_id = %(group_id)s"
    if not execute(connection, query, user_id=user.id, group_id=_get_id(connection, name)):
        raise NotFound(f"{user.email} is not in that group.")
    audit.record(connection, actor, "group.member_removed", name, user.email)


def follow_provider(connection: Connection, actor: str, user: User, names: Collection[str]) -> None:
    """Put the user in the groups that the identity provider names, and take them out of those it no longer does.

    Memberships that an administrator added are left alone.
    """
    usable = sorted(filter(_is_name, {" ".join(name.split()) for name in names}))
    asked = {"user_id": user.id, "names": usable}
    for name in usable:
        add_group(connection, actor, name)
    left = """
        DELETE FROM group_members m
        USING groups g
        WHERE m.user_id = %(user_id)s AND m.from_provider AND g.id = m.group_id AND g.name <> ALL(%(names)s)
        RETURNING g.name
    """
    joined = """
        INSERT INTO group_members (user_id, group_id, from_provider)
        SELECT %(user_id)s, id, true FROM groups WHERE name = ANY(%(names)s)
        ON CONFLICT DO NOTHING
        RETURNING (SELECT name FROM groups WHERE id = group_id)
    """
    for query, action in ((left, "group.member_removed"), (joined, "group.member_added")):
        for name in fetch_column(connection, query, **asked):
            audit.record(connection, actor, action, name, user.email)


def _is_name(name: str) -> bool:
    return 0 < len(name) <= MAX_NAME_CHARACTERS and name.isprintable()


def _get_id(connection: Connection, name: str) -> int:
    group_id: int | None = fetch_value(connection, "SELECT id FROM groups WHERE name = %(name)s", name=name)
    if group_id is None:
        raise NotFound("There is no group with that name.")
    return group_id
