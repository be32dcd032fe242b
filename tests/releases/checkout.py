"""The code of an earlier commit, from this clone's history."""

import subprocess
from pathlib import Path

# Release 1.0.0.
RELEASE_COMMIT = "6da7feb"
_CLONE = Path(__file__).parents[2]


class MissingCommit(Exception):
    pass


def export_commit(commit: str, folder: Path) -> Path:
    """Write the commit's files into the folder, and return the folder."""
    archive = subprocess.run(["git", "archive", "--end-of-options", commit], cwd=_CLONE, capture_output=True)
    if archive.returncode:
        raise MissingCommit(f"Commit {commit} is not in this clone's history. Try `git fetch --unshallow`.")
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-x", "-f", "-"], cwd=folder, input=archive.stdout, check=True)
    return folder
