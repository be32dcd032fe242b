import pytest
from hypothesis import given
from hypothesis import strategies as st

from dmr.search.snippets import Highlighter
from dmr.search.words import parse_query, tokenize


def matches(query, text):
    return {term for word in parse_query(query) for term in word.required} <= set(tokenize(text).tolist())


@pytest.mark.parametrize(
    ("text", "found_by", "decoy"),
    [
        ("max_idle_time", ["idle", "idle_time", "max idle time"], "time max idle"),
        ("--no-build-isolation", ["isolation", "build-isolation"], "no build isolation"),
        ("OPS-42", ["ops-42", "ops", "42"], "42 ops"),
        ("3.14.1", ["3.14"], "1.14.3"),
        ("getUserById", ["getuserbyid", "user id"], "get user by id"),
        ("C++", ["c++"], "C C#"),
        ("tool.uv.sources", ["uv", "uv.sources"], "uv tool sources"),
        ("我们使用数据库连接", ["数据", "连接", "库"], "数字"),
        ("データベースの設定", ["設定", "データ"], "設計"),
        ("café", ["cafe", "cafe\u0301", "CAFÉ"], "cave"),
        ("Straße", ["STRASSE"], "strange"),
        ("rotating", ["rotate", "rotated"], "rota"),
    ],
)
def test_a_word_is_found_by_itself_and_its_parts(text, found_by, decoy):
    assert all(matches(query, f"Use `{text}`.") for query in [text, *found_by])
    assert not matches(text, decoy)


@given(st.text())
def test_any_text_is_found_by_itself(text):
    assert matches(text, text)


@given(st.lists(st.text(max_size=60), max_size=40), st.integers(0, 40))
def test_a_snippet_is_bounded_and_shows_the_match(words, position):
    words.insert(position, "needle")
    snippet = Highlighter(parse_query("needles"), {}).snippet(" ".join(words))
    assert len(snippet) <= 400 and "needle" in snippet
