"""Finds the programs of the embedded Postgres, installing them from conda-forge the first time."""

import asyncio
import fcntl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dmr.foundation.errors import InvalidArgument, Unavailable
from dmr.foundation.settings import Settings

# Postgres opens only data that its own major version made. Before raising this, add a way to upgrade existing homes.
POSTGRES_MAJOR = 18


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock that the kernel releases however the process ends."""
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def get_binaries(settings: Settings) -> Path:
    """The folder that holds initdb, pg_ctl and the client programs."""
    if settings.postgres_bin:
        if not (settings.postgres_bin / "pg_ctl").exists():
            raise InvalidArgument("DMR_POSTGRES_BIN must name a folder that holds pg_ctl and initdb.")
        return settings.postgres_bin
    prefix = settings.cache / f"postgres-{POSTGRES_MAJOR}"
    finished = prefix / ".installed"
    if not finished.exists():
        settings.cache.mkdir(parents=True, exist_ok=True)
        with locked(settings.cache / "postgres.lock"):
            if not finished.exists():
                print(f"Downloading Postgres {POSTGRES_MAJOR} from conda-forge ...", file=sys.stderr)
                asyncio.run(
                    install_packages(
                        [f"postgresql {POSTGRES_MAJOR}.*", "pgvector"], prefix, settings.cache / "packages"
                    )
                )
                finished.touch()
    return prefix / "bin"


async def install_packages(specifications: list[str], prefix: Path, packages: Path) -> None:
    # Imported here because it is large, and needed once in a machine's life.
    import rattler

    try:
        records = await rattler.solve(
            ["conda-forge"],
            specifications,
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=packages, show_progress=False)
    except Exception as error:  # rattler's errors share no base class.
        raise Unavailable(
            f"Postgres could not be downloaded from conda-forge ({type(error).__name__})."
            " Check the network, or set DATABASE_URL or DMR_POSTGRES_BIN."
        ) from error
