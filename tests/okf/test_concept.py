import pytest

from dmr.okf.concept import MAX_DESCRIPTION_CHARACTERS, MAX_TAG_CHARACTERS, MAX_TAGS, MAX_TYPE_CHARACTERS, read_concept
from dmr.pages.frontmatter import read_frontmatter


def read(yaml, path="a.md"):
    return read_concept(path, read_frontmatter(f"---\n{yaml}\n---\n"))


@pytest.mark.parametrize(
    ("field", "written", "stored"),
    [
        ("type", "' Guide '", "Guide"),
        ("type", "'1.10'", "1.10"),
        ("type", "1.10", None),
        ("type", "[Guide]", None),
        ("tags", "a, b", ["a, b"]),
        ("tags", "[a, 1.10, True, a, '', null, [b], {c: d}]", ["a", "1.10", "True"]),
        ("tags", "", []),
        ("status", "anything", "anything"),
        ("status", "{a: b}", None),
        ("description", "|\n  two\n  lines", "two lines"),
        ("stale_after", "soon", "soon"),
        ("stale_after", "''", None),
    ],
)
def test_what_is_stored_of_a_field(field, written, stored):
    assert getattr(read(f"{field}: {written}"), field) == stored


@pytest.mark.parametrize("over", [0, 1])
def test_past_its_limit_a_label_is_dropped_and_a_list_or_description_is_cut(over):
    assert bool(read(f"type: {'a' * (MAX_TYPE_CHARACTERS + over)}").type) == (not over)
    assert bool(read(f"tags: {'a' * (MAX_TAG_CHARACTERS + over)}").tags) == (not over)
    assert len(read(f"tags: {list(range(MAX_TAGS + over))}").tags) == MAX_TAGS
    description = "a" * MAX_DESCRIPTION_CHARACTERS
    assert read(f"description: {description}{'b' * over}").description == description


@pytest.mark.parametrize(("path", "reserved"), [("index.md", True), ("a/log.md", True), ("a/blog.md", False)])
def test_a_reserved_file_has_no_type(path, reserved):
    concept = read("type: Guide", path)
    assert (concept.reserved, concept.type) == (reserved, None if reserved else "Guide")
