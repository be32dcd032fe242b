"""The portal in real Chromium, on a real gunicorn."""

import json
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.support.portal import PASSWORD, add_person
from tests.support.processes import Worker
from tests.support.site import ROOT, rpc, wait_for

RICH = """---
type: Guide
status: draft
tags: [ops]
description: All of it.
stale_after: 2020-01-01
---
# Rich
## Code
```python
def f(a=1):  # why
    return "text"
```
- [x] done, see [this](#code)[^1]

|a|b|
|-|-|
|1|2|

> [!WARNING]
> Careful.

:::danger
Stop.
:::

[^1]: A note.
"""


def sign_in(site, page, address="/"):
    add_person(site, "admin@example.com", admin=True)
    page.goto(site.settings.origin + address)
    page.get_by_label("Email").fill("admin@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()


def test_from_signing_in_to_revoking_a_token(site, git_server, serve, page):
    repository = git_server.create(
        {"README.md": "See [the guide](docs/guide.md).", "docs/guide.md": "# Guide\n\nHerons."}
    )
    server = serve()
    page.on("dialog", lambda dialog: dialog.accept())
    sign_in(site, page)
    with Worker(site):
        page.get_by_role("link", name="Add a repository").click()
        page.get_by_label("Git URL").fill(repository.url)
        page.get_by_role("button", name="Add repository").click()
        wait_for(lambda: site.find("heron"))
    page.get_by_role("link", name="Read it").click()
    page.get_by_role("link", name="the guide").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Guide")
    page.keyboard.press("/")
    page.keyboard.type("heron\n")
    expect(page.locator("mark")).to_have_text("Herons")

    page.get_by_role("link", name="AI agent access").click()
    page.get_by_label("Name").fill("laptop")
    page.get_by_role("button", name="Create token").click()
    token = page.locator("[data-secret] code").inner_text()
    assert server.call("search_documents", token, query="heron")["total"] == 1

    page.goto(f"{server.origin}/admin/repositories/acme/docs")
    page.get_by_role("button", name="Block").click()
    expect(page.get_by_role("status")).to_contain_text("blocked")
    assert server.call("search_documents", token, query="heron")["total"] == 0
    assert page.goto(f"{server.origin}/acme/docs").status == 404

    page.goto(f"{server.origin}/agent-access")
    page.get_by_role("row", name="laptop").get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("status")).to_contain_text("revoked")
    assert server.post(rpc("ping"), token).status_code == 401


def test_script_stays_text_even_without_the_content_security_policy(site, serve, chromium):
    text = "\"'><img src=x onerror=alert(1)>"
    fields = "".join(f"{key}: {json.dumps(text)}\n" for key in ("title", "type", "status", "tags", "description"))
    body = (
        f"## `{text}`\n\n{text} <script>alert(1)</script> [a](javascript:alert(1)) <a href=' jAvascript:alert(1)'>b</a>"
        f" <b title='<pre onclick=alert(1) >'>c</b> <iframe src=x></iframe> ![s](s.svg)\n\n:::note {text}\nword\n:::"
    )
    script = '<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'
    site.add({f"{text}/{text}.md": f"---\n{fields}---\n{body}", f"{text}/s.svg": script, f"bad{text}.md": b"\xff"})
    server, alerts = serve(), []
    with chromium.new_context(bypass_csp=True) as context:
        page = context.new_page()
        page.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.dismiss()))
        sign_in(site, page, f"/acme/docs/{quote(text)}/{quote(text)}")
        expect(page.get_by_role("heading", level=1)).to_have_text(text)
        pages = [page.url.removeprefix(server.origin), "/acme/docs", f"/acme/docs/{quote(text)}/", "/search?q=word"]
        for address in [*pages, f"/search?q={quote(text)}&tag={quote(text)}", "/admin/repositories/acme/docs"]:
            assert page.goto(server.origin + address).status == 200
            assert page.locator("body script, iframe, [onerror], [onclick], [href*='script:' i]").count() == 0
        state = context.storage_state()
    with chromium.new_context(storage_state=state) as context:
        page = context.new_page()
        page.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.dismiss()))
        assert page.goto(f"{server.origin}/acme/docs/{quote(text)}/s.svg").status == 200
    assert alerts == []


def test_axe_finds_nothing_serious_and_nothing_overflows(site, serve, page, node):
    axe = ROOT / ".ci/node_modules/axe-core/axe.min.js"
    site.add({"README.md": RICH, "docs/a/rich.md": RICH})
    server = serve()
    sign_in(site, page)
    addresses = "/ /acme/docs /acme/docs/docs/a/rich /acme/docs/docs/a/ /search?q=done /agent-access /account /none"
    addresses += " /admin /admin/repositories/acme/docs /admin/users /admin/groups /admin/workspace /admin/audit"
    for scheme, width in (("light", 1400), ("dark", 380)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        for address in addresses.split():
            page.goto(server.origin + address)
            page.evaluate(axe.read_text())
            violations = page.evaluate("axe.run().then(result => result.violations)")
            serious = [(v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")]
            assert serious == [], address
            assert page.evaluate("document.documentElement.scrollWidth") <= width, address


def test_a_diagram_is_drawn_and_a_broken_one_shows_its_source(site, serve, page):
    pytest.importorskip("merman")
    source = "```mermaid\nflowchart LR\n  Key --> Door\n```\n\n```mermaid\nflowchart LR\n  Key --> [\n```"
    site.add({"a.md": source}, audience="public")
    site.switch("public")
    server, complaints = serve(), []
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(f"{server.origin}/acme/docs/a")
    page.wait_for_function("document.querySelector('.diagram img').naturalWidth > 0")
    assert ">Door<" in server.get("/acme/docs/a?diagram=0").text
    assert server.get("/acme/docs/a?diagram=1").status_code == 404
    assert page.locator("article pre:visible").all_inner_texts() == ["flowchart LR\n  Key --> [\n"]
    assert (complaints, site.read("a.md")["body"]) == ([], source)
