"""Backups, made and read by Postgres's own programs."""

import os
import subprocess
import tempfile
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from dmr.db.pool import connect
from dmr.db.queries import fetch_value
from dmr.foundation.errors import InvalidArgument, Unavailable


def write_dump(binaries: Path, url: str, file: Path) -> None:
    """Write a consistent backup that only its owner can read. An existing file is replaced only on success."""
    if not _has_schema(url):
        raise InvalidArgument("The database is empty. Check DATABASE_URL or DMR_HOME.")
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        draft = Path(folder) / "dump"
        _run(binaries / "pg_dump", url, "--format=custom", f"--file={draft}")
        draft.chmod(0o600)
        draft.replace(file)


def read_dump(binaries: Path, url: str, file: Path) -> None:
    """Restore a backup in one transaction. Refuses a database that already has our tables."""
    if _has_schema(url):
        raise InvalidArgument("The database is in use. Restore into a new one: set DATABASE_URL, or a new DMR_HOME.")
    options = ("--single-transaction", "--no-owner", "--no-privileges", "--no-comments")
    _run(binaries / "pg_restore", url, *options, str(file.absolute()))
    with connect(url) as connection:
        connection.execute("VACUUM (ANALYZE)")


def _has_schema(url: str) -> bool:
    with connect(url) as connection:
        return bool(fetch_value(connection, "SELECT to_regclass('schema_migrations') IS NOT NULL"))


def _run(program: Path, url: str, *arguments: str) -> None:
    # Other users can read a process's arguments, so the password is passed in the environment.
    options = conninfo_to_dict(url)
    password = options.pop("password", None)
    environment = dict(os.environ) | ({"PGPASSWORD": str(password)} if password else {})
    command = [str(program), "--no-password", f"--dbname={make_conninfo('', **options)}", *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise Unavailable("Nothing was changed. " + done.stderr.strip().partition("\n")[0])
