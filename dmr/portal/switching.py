"""The switches for language and version that stand above a page."""

from typing import NamedTuple

from dmr.catalog import Twin, page_path
from dmr.pages.languages import name_language


class Choice(NamedTuple):
    label: str
    address: str
    is_current: bool
    language: str | None = None


def list_switches(twins: list[Twin], own: Twin | None) -> dict[str, list[Choice]]:
    """Each choice changes one thing about `own` where such a twin exists. A switch with one choice is left out."""
    if own is None:
        return {}
    languages: dict[str, Choice] = {}
    for twin in sorted(twins, key=lambda each: each.version != own.version):
        if twin.language:
            choice = Choice(
                name_language(twin.language), page_path(twin.repository, twin.route), twin == own, twin.language
            )
            languages.setdefault(twin.language, choice)
    versions: dict[str, Choice] = {}
    for twin in sorted(twins, key=lambda each: each.language != own.language):
        if twin.version:
            versions.setdefault(twin.version, Choice(twin.version, page_path(twin.repository, twin.route), twin == own))
    return {
        name: list(each.values()) for name, each in (("Language", languages), ("Version", versions)) if len(each) > 1
    }
