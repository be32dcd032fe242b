"""The documentation as text, for agents that fetch URLs."""

import re

import pytest

PAGE = "---\ndescription: The first.\n---\n# A [b](c)\n\nText."


@pytest.fixture
def get(site):
    site.add({"docs/a (1).mdx": PAGE, "docs/i.png": b"x", **{f"docs/more/{n}.md": f"Page {n}." for n in range(60)}})

    def get(url, token=site.token, **headers):
        credential = {"Authorization": f"Bearer {token}"} if token else {}
        return site.http.get(url.removeprefix(site.settings.origin), headers=credential | headers)

    return get


def test_links_lead_from_llms_txt_to_each_pages_markdown(get):
    def links(url):
        return re.findall(r"^- \[.*\]\((http\S+)\)", get(url).text, re.MULTILINE)

    [index] = links("/llms.txt")
    pages = links(index)
    assert len(pages) == 61 and ": The first." in get(index).text
    for answer in (get(pages[0]), get(pages[0].removesuffix(".md"), Accept="text/markdown, text/html;q=0.9")):
        assert (answer.mimetype, answer.text) == ("text/markdown", PAGE)
    whole = get("/acme/docs/llms-full.txt").text
    assert whole.count("\nSource: ") == 61 and all(f"Page {n}." in whole for n in range(60))


def test_a_token_opens_text_and_nothing_else(site, get):
    for url in ("/llms.txt", "/acme/docs/llms-full.txt", "/acme/docs/docs/more/1.md"):
        assert [get(url, token).status_code for token in (site.token, None, "wrong")] == [200, 401, 401]
    assert [get(url).status_code for url in ("/", "/acme/docs/docs/more/1", "/agent-access")] == [302] * 3
    assert get("/acme/docs/docs/more/", Accept="text/markdown").status_code == 404
    assert get("/llms.txt", None, Accept="text/html,*/*").location == "/sign-in?next=/llms.txt"
    site.switch("mcp", on=False)
    assert get("/llms.txt").status_code == 401


def test_a_block_ends_a_download_that_is_under_way(site, get):
    pieces = get("/acme/docs/llms-full.txt").iter_encoded()
    assert b"Text." in next(pieces) + next(pieces)
    site.block()
    assert b"".join(pieces).count(b"Source: ") == 24
