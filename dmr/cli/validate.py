"""`dmr validate`, which needs no database."""

import json
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from dmr.cli.output import printable
from dmr.foundation.errors import InvalidArgument
from dmr.foundation.settings import Settings
from dmr.okf.bundle import Bundle
from dmr.okf.findings import CODES, Finding, summarise
from dmr.okf.validator import MAX_CONTENT_BYTES, validate_document
from dmr.pages.parsing import decode, is_markdown, parse_document, without_extension
from dmr.sources.budget import Budget
from dmr.sources.folder import FolderSource

# Files that every repository has, and that nobody means as concepts.
_CUSTOMARY_NAMES = ("readme", "agents", "contributing")


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def validate(paths: Sequence[Path], as_json: bool) -> None:
    """Check files, or folders as bundles, against the Open Knowledge Format. Exits 1 on an error."""
    results = {file: findings for path in paths for file, findings in _validate_path(path)}
    summary = summarise([finding for findings in results.values() for finding in findings])
    if as_json:
        files = [
            {"path": str(file), "valid": not summarise(found)["errors"], "findings": [each.as_json() for each in found]}
            for file, found in results.items()
        ]
        click.echo(json.dumps({"valid": not summary["errors"], "summary": summary, "files": files}, indent=2))
    else:
        for file, findings in results.items():
            for each in findings:
                click.echo(printable(f"{file}:{each.line or 1}: {each.severity} {each.code} {_explain(each)}"))
        click.echo(f"{len(results)} files: {', '.join(f'{n} {kind}' for kind, n in summary.items())}", err=True)
    sys.exit(1 if summary["errors"] else 0)


def _explain(finding: Finding) -> str:
    subject = ": ".join(filter(None, [finding.key, finding.excerpt]))
    return " ".join(filter(None, [finding.message, subject and f"({subject})", finding.suggestion]))


def _validate_path(path: Path) -> Iterator[tuple[Path, list[Finding]]]:
    if path.is_dir():
        yield from _validate_folder(path)
    elif path.exists():
        # A file named alone belongs to the bundle of the highest index.md in an unbroken line above it.
        file = path.absolute()
        root = file.parent
        while (root.parent / "index.md").is_file() and root != root.parent:
            root = root.parent
        yield path, _validate_file(path, file.relative_to(root).as_posix(), Bundle(version=_find_version(root)))
    else:
        raise InvalidArgument(printable(f"There is no file or folder {path}."))


def _validate_folder(root: Path) -> Iterator[tuple[Path, list[Finding]]]:
    listing = FolderSource(str(root), Budget(Settings())).list_files()
    names = sorted(
        name for name, problem in listing.items() if is_markdown(name) and not problem and "/." not in f"/{name}"
    )
    if not names:
        raise InvalidArgument(printable(f"There is no Markdown file in {root}."))
    existing = {*listing, *map(without_extension, names), *(str(up) for name in listing for up in Path(name).parents)}

    def find_missing(paths: Collection[str]) -> set[str]:
        return set(paths) - existing

    bundle = Bundle(version=_find_version(root), find_missing=find_missing)
    for name in names:
        findings = _validate_file(root / name, name, bundle)
        if Path(name).stem.lower() in _CUSTOMARY_NAMES:
            findings = [replace(f, severity="warning") if f.code == "frontmatter-missing" else f for f in findings]
        yield root / name, findings


def _validate_file(file: Path, name: str, bundle: Bundle) -> list[Finding]:
    with file.open("rb") as opened:
        content = opened.read(MAX_CONTENT_BYTES + 1)
    if len(content) > MAX_CONTENT_BYTES:
        return [Finding("content-too-large", *CODES["content-too-large"], suggestion="Split the document.")]
    try:
        return validate_document(name, decode(content), bundle)
    except InvalidArgument:
        return [Finding("content-not-text", *CODES["content-not-text"], suggestion="Save it as UTF-8.")]


def _find_version(root: Path) -> str | None:
    try:
        return parse_document("index.md", decode((root / "index.md").read_bytes())).frontmatter.text("okf_version")
    except (OSError, InvalidArgument):
        return None
