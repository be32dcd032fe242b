"""The worst content we could devise for the validator, against ordinary pages of the same size."""

import argparse
import itertools
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.harness import report
from dmr.okf.bundle import Bundle
from dmr.okf.validator import MAX_CONTENT_BYTES, check_document

HEAD = "---\ntype: Guide\n---\n"
REPEATED = [
    *("[", "]", "[a](", "![[", "[a]", "[^a]", "[a](b) ", "*a* ", "*a _b ", "`", "`a``", "\\", "&a", "~~a", "> ", "- "),
    *("1. ", "- a\n", "# a\n", "a\n=\n", "\n", "a\n", "|a", "<", "<a ", "<a>", "<!--", '<a b="', "<script>", "```\n"),
    *(
        "<A>\n",
        "<A\n",
        "<A b={\n",
        '<A b="\n',
        "<A>",
        "</A>",
        ":::a\n",
        "!!! a\n",
        "{{<",
        "{{% a %}}",
        "{/*\n",
        "{/* a",
    ),
    *("export const {\n", "import ", "[a]: b\n", "[^a]: b\n", "<http://a", "# {#", " "),
]


def numbered(pattern: str) -> str:
    return "".join(pattern.format(number) for number in range(40_000))


def worst_cases() -> dict[str, str]:
    laughs = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))
    fields = {
        "aliases": f"a0: &a0 [x, x]\n{laughs}",
        "nesting": "a: " + "[" * 60_000,
        "values": "a: [" + "1," * 9990 + "]",
        "sources": "type: A\nsources: [" + "{}," * 9990 + "]",
        "keys": "".join(f"{n}: 1\n" for n in range(8000)),
    }
    cases = {f"frontmatter {name}": f"---\n{yaml}\n---\n" + "[a](b) " * 40_000 for name, yaml in fields.items()}
    cases["TOML keys"] = "+++\n" + "a." * 30_000 + "a = 1\n+++\n"
    cases["TOML values"] = "+++\na = [" + "1," * 30_000 + "]\n+++\n"
    cases["distinct links"] = HEAD + numbered("[a]({}.md) ")
    cases["distinct footnotes"] = HEAD + numbered("[^{}]")
    cases["wide table"] = HEAD + "|a" * 1000 + "\n" + "|-" * 1000 + "\n" + "|a\n" * 90_000
    cases["nested lists"] = HEAD + "".join(f"{'  ' * n}- a\n" for n in range(600))
    for piece, dialect in itertools.product(REPEATED, ("", ":::a\n")):
        cases[f"{piece!r} repeated{' in a box' if dialect else ''}"] = HEAD + dialect + piece * MAX_CONTENT_BYTES
    return cases


def milliseconds(text: str, path: str = "a.mdx") -> float:
    text = text.encode()[:MAX_CONTENT_BYTES].decode(errors="ignore")
    times = []
    for _ in range(3):
        started = time.perf_counter()
        with suppress(RecursionError):
            check_document(path, text, Bundle(), with_body=True)
        times.append(time.perf_counter() - started)
    return min(times) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="A folder of ordinary pages, such as ray-docs/docs/ray-core")
    pages = sorted(parser.parse_args().pages.glob("*.md"))
    ordinary = milliseconds(HEAD + "\n".join(page.read_text() for page in pages) * 10, "a.md")
    report("ordinary pages", ordinary, "ms")
    ratios = {name: milliseconds(text) / ordinary for name, text in worst_cases().items()}
    for name in sorted(ratios, key=ratios.__getitem__, reverse=True)[:10]:
        report(f"{name} / ordinary", ratios[name], "x", "at most 10")


if __name__ == "__main__":
    main()
