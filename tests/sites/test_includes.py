import pytest

from dmr.pages import includes
from tests.support.sites import Built

CODE = (
    "one\n# --8<-- [start:mid]\n// ANCHOR: mid\n// #region mid\n// <mid>\ntwo\n// </mid>\n// #endregion mid\n//"
    " ANCHOR_END: mid\n# --8<-- [end:mid]\nthree\n"
)
FILES = {
    "src/a.py": "one\ntwo\nthree\n",
    "src/marked.py": CODE,
    "parts/p.md": "---\ntitle: Hidden\n---\nA heron.\n",
    "docs/_p.mdx": "A {props.bird}.",
    "_includes/n.md": "A {{ include.bird }}.",
    "snippets/s.mdx": "A heron.",
    "snippets/names.mdx": 'export const bird = "heron";',
}
TWO = "```python\ntwo\n```"


def text_of(body, extra=None, path="docs/a.mdx"):
    return Built(FILES | (extra or {}) | {path: body}, "docs").pages[path].text


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('--8<-- "parts/p.md"', "A heron."),
        ('```python\n--8<-- "src/a.py:2:2"\n```', TWO),
        ("--8<--\nparts/p.md\n;skipped.md\nsnippets/s.mdx\n--8<--", "A heron.\nA heron."),
        ('{%\n  include-markdown "../parts/p.md"\n  start="A "\n%}', "heron."),
        ("```python\n{!> src/a.py [ln:2] !}\n```", TWO),
        ('{* ../src/a.py ln[1,3:3] hl[3] title["x"] *}', '```python title="x"\none\nthree\n```'),
        ("import P from './_p.mdx'\n\n<P bird=\"heron\" />", "\nA heron."),
        (
            "import A from '!!raw-loader!../src/a.py';\n<CodeBlock language=\"py\">{A}</CodeBlock>",
            "```py\none\ntwo\nthree\n```",
        ),
        ('<Snippet file="s.mdx" />', "A heron."),
        ('import { bird } from "/snippets/names.mdx"', 'export const bird = "heron";'),
        ('{{% include "parts/p.md" %}}', "A heron."),
        ('{{< readfile file="/src/a.py" code="true" lang="py" >}}', "```py\none\ntwo\nthree\n```"),
        ('{% include n.md bird="heron" %}', "A heron."),
        ("{% include_relative ../parts/p.md %}", "A heron."),
        ("```python\n{{#include ../src/a.py:2}}\n```", TWO),
        ("<!--@include: ../parts/p.md-->", "A heron."),
        ("[!INCLUDE [x](../parts/p.md)]", "A heron."),
        (':::code language="python" source="../src/a.py" range="2":::', TWO),
        ("[!code-python[](../src/marked.py#mid)]", TWO),
        ('- Item\n\n    --8<-- "src/a.py"', "- Item\n\n    ```python\n    one\n    two\n    three\n    ```"),
    ],
)
def test_each_form_is_expanded(body, expected):
    assert text_of(body) == expected


@pytest.mark.parametrize(
    "body", ['--8<-- "src/marked.py:mid"', "{{#include ../src/marked.py:mid}}", "<<< @/src/marked.py#mid"]
)
def test_a_named_section_is_cut_out(body):
    text = text_of(body)
    assert "two" in text and "one" not in text and "three" not in text


@pytest.mark.parametrize(
    "body",
    [
        'Write `--8<-- "parts/p.md"` or `{!parts/p.md!}`.',
        ';--8<-- "parts/p.md"',
        "\\{{#include ../parts/p.md}}",
        "{% raw %}\n{% include n.md %}\n{% endraw %}",
        '{{%/* include "parts/p.md" */%}}',
        "```mdx\nimport P from './_p.mdx'\n<P />\n```",
        "```\n{% include example.html %}\n```",
    ],
)
def test_a_directive_that_is_only_shown_stays(body):
    assert text_of(body) == body


def test_another_generators_syntax_is_left_alone():
    body = "{{#include ../parts/p.md}}"
    assert text_of(body, {"mkdocs.yml": "site_name: a"}) == body


def test_code_gets_a_longer_fence_than_any_inside_it():
    extra = {"src/doc.py": "```\nx\n```"}
    assert text_of('```py\n--8<-- "src/doc.py"\n```', extra) == "````py\n```\nx\n```\n````"
    assert text_of("{* ../src/doc.py *}", extra).startswith("````python\n")


def test_included_links_and_images_keep_working_and_know_their_line():
    files = {"parts/p.md": "\n[b](../docs/b.md#x) ![i](i.png)", "parts/i.png": "", "docs/b.md": "# X"}
    built = Built(files | {"docs/deep/a.md": 'First\n--8<-- "parts/p.md"\nLast'}, "docs")
    assert built.targets("docs/deep/a.md") == ["docs/b.md#x", "parts/i.png"]
    assert built.compiled["docs/deep/a.md"].origins == [
        (0, "docs/deep/a.md", 1),
        (1, "parts/p.md", 1),
        (3, "docs/deep/a.md", 3),
    ]


def causes(files):
    compiled = Built(files).compiled["a.md"]
    assert compiled.page.text.count("Not included") == len(compiled.broken_includes)
    return " ".join(each.cause for each in compiled.broken_includes)


def test_what_cannot_be_included_leaves_a_note():
    assert "no such file" in causes({"a.md": '--8<-- "gone.md"'})
    assert "URL" in causes({"a.md": '--8<-- "https://example.com/a.md"'})
    assert "includes itself" in causes({"a.md": '--8<-- "b.md"', "b.md": '--8<-- "a.md"'})
    assert "no such section" in causes({"a.md": '--8<-- "b.txt:gone"', "b.txt": "b"})


@pytest.mark.parametrize(
    ("make", "limit", "cause"),
    [
        (
            lambda n: {"a.md": "{!1.txt!}"} | {f"{i}.txt": f"{{!{i + 1}.txt!}}" * (i < n) for i in range(1, n + 1)},
            10,
            "deep",
        ),
        (lambda n: {"a.md": "{!b.txt!}\n" * n, "b.txt": "b"}, 500, "500 includes"),
        (lambda n: {"a.md": "{!b.txt!}\n" * n, "b.txt": "b " * 2000}, 5, "5 MB"),
    ],
)
def test_limits(make, limit, cause, monkeypatch):
    monkeypatch.setattr(includes, "MAX_INCLUDED_BYTES", 5 * 4001)
    assert causes(make(limit)) == "" and cause in causes(make(limit + 1))


def test_a_page_that_names_an_operation_shows_it():
    api = "openapi: 3.1.0\npaths: {/pets: {post: {summary: Add a pet, description: A heron too.}}}"
    for named in ("POST /pets", "/openapi.yaml post /pets"):
        page = Built({"openapi.yaml": api, "api/a.mdx": f"---\nopenapi: {named}\n---\nIntro."}).pages["api/a.mdx"]
        assert page.title == "Add a pet" and page.text.startswith("Intro.\n\n`POST /pets`\n\nA heron too.")
