"""Drafts an okf-guidelines.md from the format's rules and what a repository already does."""

import itertools
import re
from collections.abc import Mapping

from dmr.okf.bundle import Vocabulary

FILE_NAME = "okf-guidelines.md"
MAX_LISTED_VALUES = 30

_RULES = """\
---
type: Guidelines
title: OKF guidelines
description: How to write a document that fits this repository.
status: draft
---

# OKF guidelines

Documents here follow the Open Knowledge Format (OKF): one concept in each Markdown file, described by YAML
frontmatter.

## Frontmatter

Line 1 is `---`. Only `type` is required, and keys of your own are allowed.

| Key | Value |
|---|---|
| `type` | What kind of document it is. Reuse a type before you invent one |
| `title` | Its name |
| `description` | One sentence, which search results show |
| `tags` | A list, such as `[ops, security]`. `tags: a, b` is one tag |
| `status` | `draft`, `stable` (the default) or `deprecated` |
| `superseded_by` | The path of what replaces a deprecated document |
| `stale_after` | The date from which it is due for review |
| `generated` | `{by: <actor>, at: <time>}`, for the last edit of substance |
| `verified` | A list of `{by: <actor>, at: <time>}` |
| `sources` | A list of `{id, resource, title}`. Cite one with a footnote that has its id |

An actor is `human:<id>` for a person and `<name>/<version>` for software. Never record a person's review
that did not happen. A time is `2026-06-30T14:00:00Z`, with its offset. Quote text that looks like a number.

## Body

- Begin with one level-1 heading, and use level 2 for sections.
- Link to related documents by relative path, with the `.md`. A leading `/` is the docs folder.
- `index.md` lists its folder, and `log.md` holds entries under `## YYYY-MM-DD` headings, latest first.
  Neither is a concept, and only the root `index.md` may have frontmatter.
- Run `validate_okf_document` or `dmr validate` before you commit.
"""


def draft_guidelines(vocabulary: Vocabulary, folders: Mapping[str, int]) -> str:
    """The draft is itself a valid OKF document, whatever characters the types, tags and folder names contain."""
    sections = [_RULES]
    for title, counts in {
        "Types in use": vocabulary.types,
        "Tags in use": vocabulary.tags,
        "Statuses in use": vocabulary.statuses,
        "Folders": folders,
    }.items():
        if listed := list(itertools.islice(counts.items(), MAX_LISTED_VALUES)):
            sections.append(f"## {title}\n\n" + "".join(f"- {_as_code(value)} ({count})\n" for value, count in listed))
    if not vocabulary.types:
        sections.append("## Types to start with\n\n`Guide`, `Reference`, `Runbook` and `Decision`.\n")
    return "\n".join(sections)


def _as_code(value: str) -> str:
    """The value as inline code, between more backticks than it contains in a row, so that it cannot break out."""
    line = " ".join(value.split())[:256]
    ticks = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{ticks} {line} {ticks}" if "`" in line or not line else f"`{line}`"
