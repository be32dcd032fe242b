import pytest

from dmr.agent.rendering import render


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ({"title": "A", "total": 0, "stale": False}, "title: A\ntotal: 0\nstale: false"),
        ({"a": None, "b": [], "c": {}}, ""),
        ({"tags": ["é", "b"], "counts": {"a": 1}}, 'tags: ["é", "b"]\ncounts: {"a": 1}'),
        ({"title": "one\npath: two"}, "title: one\n    path: two"),
        ({"body": "# A\n  code", "path": "a.md"}, "path: a.md\nbody:\n# A\n  code"),
        ({"hits": [{"path": "a", "type": None, "line": 2}, {"path": ""}]}, "hits:\n- path: a | line: 2\n- path: "),
        ({"hits": [dict.fromkeys("abcde", 1)]}, "hits:\n- a: 1 | b: 1 | c: 1 | d: 1 | e: 1"),
        ({"hits": [dict.fromkeys("abcdef", 1)]}, "hits:\n- a: 1\n  b: 1\n  c: 1\n  d: 1\n  e: 1\n  f: 1"),
        ([{"a": 1}, {"a": 2}], "a: 1\n\na: 2"),
        ([], ""),
    ],
)
def test_a_result_is_written_as_lines(value, text):
    assert render(value) == text
