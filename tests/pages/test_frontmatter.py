import pytest

from dmr.pages.frontmatter import MAX_FRONTMATTER_BYTES, read_frontmatter


@pytest.mark.parametrize(
    ("text", "syntax", "values", "body"),
    [
        ("# A\n---\na: b\n---\n", None, {}, "# A\n---\na: b\n---\n"),
        ("----\na: b\n----\n", None, {}, "----\na: b\n----\n"),
        ("---\na: b\n---\n\n    code", "yaml", {"a": "b"}, "    code"),
        ("\n \n--- \na: b\n---", "yaml", {"a": "b"}, ""),
        ("---\n---\nx\n---\ny", "yaml", {}, "x\n---\ny"),
        ("---\ntitle: 1984\nweight: 1984\n---\n", "yaml", {"title": "1984", "weight": 1984}, ""),
        ("---\na:\xa0b\xa0c\n---\n", "yaml", {"a": "b\xa0c"}, ""),
        ("+++\na = 2026-06-30\nb = [1.10, 1.5]\n+++\nx", "toml", {"a": "2026-06-30", "b": ["1.10", 1.5]}, "x"),
    ],
)
def test_frontmatter_is_split_from_the_body(text, syntax, values, body):
    found = read_frontmatter(text)
    assert (found.syntax, found.values, text[found.body_start :], found.fault) == (syntax, values, body, None)


@pytest.mark.parametrize(
    ("text", "kind", "reason", "line"),
    [
        ("\n---\na: b\n", "unclosed", "never closed", 2),
        ("---\n- a\n---\n", "invalid", "not a mapping", 2),
        ("\n---\na: 1\na: 2\n---\n", "invalid", "repeated", 4),
        ("+++\na =\n+++\n", "invalid", "not valid TOML", 1),
        (f"+++\n{'a.' * 40}a = 1\n+++\n", "invalid", "nested", 1),
    ],
)
def test_unreadable_frontmatter_stays_in_the_body(text, kind, reason, line):
    found = read_frontmatter(text)
    assert (found.values, found.body_start, found.fault.kind, found.fault.line) == ({}, 0, kind, line)
    assert reason in found.fault.reason


@pytest.mark.parametrize("over", [0, 1])
def test_the_size_limit(over):
    block = "a: ".ljust(MAX_FRONTMATTER_BYTES - 1 + over, "b")
    assert bool(read_frontmatter(f"---\n{block}\n---\n").fault) == bool(over)


@pytest.mark.parametrize(("path", "line"), [(("a",), 3), (("tags", 1), 6), (("tags", 9, "id"), 4), (("absent",), 2)])
def test_a_value_has_its_own_line_or_its_nearest_parents(path, line):
    assert read_frontmatter("\n---\na: b\ntags:\n- x\n- y\n---\n").line_of(*path) == line


@pytest.mark.parametrize(("written", "text"), [("TRUE", "TRUE"), ("' b '", "b"), ("''", None), ("[b]", None)])
def test_a_scalar_can_be_read_as_it_was_written(written, text):
    assert read_frontmatter(f"---\na: {written}\n---\n").text("a") == text
