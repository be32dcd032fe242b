from dataclasses import replace

import pytest

from dmr.pages.yaml_values import Limits, YamlError, load_yaml

LIMITS = Limits(depth=10, values=100, aliases=10, characters=1000)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("", None),
        ("~", None),
        ("True", True),
        ("-12", -12),
        ("1.5", 1.5),
        ("'12'", "12"),
        ("!!str 12", "12"),
        ('"a\\0b"', "ab"),
        ("{1: [a, {b: c}]}", {"1": ["a", {"b": "c"}]}),
        ("[&a [1], *a]", [[1], [1]]),
        (str(2**53), 2**53),
    ],
)
def test_yaml_becomes_json_values(text, value):
    root = load_yaml(text, LIMITS).root
    assert root == value and type(root) is type(value)


@pytest.mark.parametrize("text", ["no", "12:30", "2026-06-30", "1.10", "007", "0x1F", "1e3", ".nan", str(2**53 + 1)])
def test_what_json_would_spell_differently_stays_text(text):
    assert load_yaml(text, LIMITS).root == text


def test_lines_and_spellings_are_remembered():
    values = load_yaml("a: TRUE\nb:\n  - x\n  - 1.10\n", LIMITS)
    assert values.lines == {("a",): 1, ("b",): 2, ("b", 0): 3, ("b", 1): 4}
    assert values.written == {("a",): "TRUE", ("b", 1): "1.10"}


@pytest.mark.parametrize(
    ("text", "reason", "line"),
    [
        ("a: 1\na: 2", "repeated", 2),
        ("a: 1\nb: {{ c }}", "not plain text", 2),
        ("a: &a [*a]", "itself or to nothing", 1),
        ("a: 1\n---\nb: 2", "more than one", 2),
        ("a: 1\nb: 'open\nc: 2", "not valid YAML", 2),
        ("a: \x07", "character", 1),
    ],
)
def test_a_refusal_gives_its_reason_and_line(text, reason, line):
    with pytest.raises(YamlError, match=reason) as refusal:
        load_yaml(text, LIMITS)
    assert refusal.value.line == line


@pytest.mark.parametrize(
    ("text", "limit", "needed"),
    [
        ("[[[a]]]", "depth", 3),
        ("[&a [[x]], [*a]]", "depth", 4),
        ("[a, b, c]", "values", 3),
        ("[&a [x, y], *a]", "values", 6),
        ("[&a x, *a, *a]", "aliases", 2),
        ("[&a abcd, *a]", "characters", 8),
    ],
)
def test_each_limit_counts_the_copies_that_aliases_make(text, limit, needed):
    assert load_yaml(text, replace(LIMITS, **{limit: needed})).root
    with pytest.raises(YamlError):
        load_yaml(text, replace(LIMITS, **{limit: needed - 1}))
