"""SUMMARY.md, the table of contents of mdBook, GitBook and MkDocs' literate-nav."""

import re

from dmr.pages.files import Files
from dmr.pages.links import join_path
from dmr.sites.generator import Entry, Pages

_ITEM = re.compile(
    r"""([ \t]*+)(?:[-*+] ++|\d++\. ++)?\[((?:[^\[\]\\]|\\.|\[[^\[\]]*+\])*+)\]\((?:<([^<>]*+)>|([^\s)]*+))|"""
    r"""([ \t]*+)[-*+] ++(\w.*)"""
)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def read_summary(path: str, pages: Pages, files: Files) -> list[Entry]:
    entries: list[Entry] = []
    # The lists that are being filled, each with the indentation of the item that owns it.
    open_lists = [(-1, entries)]
    for line in _COMMENT.sub("", files.read_text(path)).split("\n"):
        # The first heading is the title of the summary itself, and later ones begin parts.
        if line.startswith("#") and (entries or line.startswith("##")):
            entries.append(part := Entry(None, line.partition("<")[0].strip("# ")))
            open_lists = [(-1, part.children)]
        elif line.startswith(("---", "***")):
            open_lists = [(-1, entries)]
        elif item := _ITEM.match(line):
            indent = len((item[1] or item[5] or "").expandtabs(4))
            target = join_path(item[3] or item[4] or "", path, path.rpartition("/")[0])
            candidates = (
                (target, *(f"{target}/{name}".lstrip("/") for name in ("README.md", "index.md")))
                if target is not None
                else ()
            )
            entry = Entry(
                next((each for each in candidates if each in pages), None),
                re.sub(r"\\(.)|`", r"\1", item[2] or item[6] or ""),
            )
            while open_lists[-1][0] >= indent:
                open_lists.pop()
            open_lists[-1][1].append(entry)
            open_lists.append((indent, entry.children))
    return entries
