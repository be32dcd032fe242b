"""Backups, made and read by Postgres's own programs."""

import os
import re
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from dmr.db.pool import connect
from dmr.db.queries import fetch_value
from dmr.foundation.errors import InvalidArgument, Unavailable

# Lines of `pg_restore --list`, such as "7; 2615 16385 SCHEMA - _heroku owner". A host adds these to each database
# for itself, and a plain role may not restore them.
_THE_HOSTS_OWN = re.compile(r"[\d; ]+(?:EVENT TRIGGER|EXTENSION - (?!vector\b)|[A-Z ]+(?:- )?_heroku )")
_VECTORS = re.compile(r" EXTENSION - vector\b| vectors_[0-9a-f]{16}")


def write_dump(binaries: Path, url: str, file: Path) -> None:
    """Write a consistent backup that only its owner can read. An existing file is replaced only on success."""
    if not _has_schema(url):
        raise InvalidArgument("The database is empty. Check DATABASE_URL or DMR_HOME.")
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        draft = Path(folder) / "dump"
        _run(binaries / "pg_dump", url, "--format=custom", "--exclude-schema=_heroku", f"--file={draft}")
        draft.chmod(0o600)
        draft.replace(file)


def read_dump(binaries: Path, url: str, file: Path) -> bool:
    """Restore a backup in one transaction. Refuses a database that already has our tables.

    Returns False if its vectors were left out, because this role cannot have pgvector. They can be computed again.
    """
    if _has_schema(url):
        raise InvalidArgument("The database is in use. Restore into a new one: set DATABASE_URL, or a new DMR_HOME.")
    options = ("--single-transaction", "--no-owner", "--no-privileges", "--no-comments")
    entries = _run(binaries / "pg_restore", None, "--list", str(file.absolute())).splitlines()
    entries = [entry for entry in entries if not _THE_HOSTS_OWN.match(entry)]
    lacks_vectors = any(map(_VECTORS.search, entries)) and not _may_have_pgvector(url)
    with tempfile.NamedTemporaryFile("w") as wanted:
        print(*(x for x in entries if not (lacks_vectors and _VECTORS.search(x))), sep="\n", file=wanted, flush=True)
        _run(binaries / "pg_restore", url, *options, f"--use-list={wanted.name}", str(file.absolute()))
    with connect(url) as connection:
        if lacks_vectors:
            connection.execute("UPDATE repositories SET vector_space = NULL, embedded_passages = 0")
        connection.execute("VACUUM (ANALYZE)")
    return not lacks_vectors


def _may_have_pgvector(url: str) -> bool:
    with connect(url) as connection, suppress(psycopg.Error), connection.transaction(force_rollback=True):
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
        return True
    return False


def _has_schema(url: str) -> bool:
    with connect(url) as connection:
        return bool(fetch_value(connection, "SELECT to_regclass('schema_migrations') IS NOT NULL"))


def _run(program: Path, url: str | None, *arguments: str) -> str:
    # Other users can read a process's arguments, so the password is passed in the environment.
    options = conninfo_to_dict(url or "")
    password = options.pop("password", None)
    environment = dict(os.environ) | ({"PGPASSWORD": str(password)} if password else {})
    database = ["--no-password", f"--dbname={make_conninfo('', **options)}"] if url else []
    command = [str(program), *database, *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise Unavailable("Nothing was changed. " + done.stderr.strip().partition("\n")[0])
    return done.stdout
