"""Files that used to freeze or kill a process. No test here is timed: a call that took 15 seconds would fail."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.portal import signed_in
from tests.support.site import rpc

DOUBLING = {f"s{n}": {"allOf": [{"$ref": f"#/components/schemas/s{n + 1}"}] * 2} for n in range(60)}
BODY = {"content": {"a/b": {"schema": {"$ref": "#/components/schemas/s0"}}}}
API = {"openapi": "3.1.0", "paths": {"/a": {"post": {"requestBody": BODY}}}, "components": {"schemas": DOUBLING}}
ODD = {
    "box.md": "!!! " + "a" * 250_000 + ".",
    "imports.mdx": "import {\n" * 3000 + "x\n" * 7000,
    "margin.mdx": " " * 30_000 + ":::note\n" + "x\n" * 9000,
    "backticks.md": "{{<" + "`" * 200_000,
    "quotes.md": ">" * 200_000,
    "tags.md": "".join(f"<b id={n}>\n\n" for n in range(2500)),
}
SLOW_TO_HIGHLIGHT = "```c\nint a" + "\n" * 50_000 + "!\n```"


def test_odd_files_are_synced_validated_and_shown(site):
    site.add({name: f"heron\n\n{text}" for name, text in ODD.items()} | {"api.json": json.dumps(API)})
    assert sorted(site.find("heron")) == sorted(ODD)
    assert "plain text, because it is nested too deeply" in site.problems()["quotes.md"]
    member = signed_in(site)
    for name, text in ODD.items():
        assert "findings" in site.call("validate_okf_document", content=text, path=name)
        assert "heron" in member.get(f"/acme/docs/{name.partition('.')[0]}").text.partition("<article")[2]


def test_a_page_that_passes_the_cap_at_its_view_is_stored_as_plain_text_and_named(site, events, monkeypatch):
    monkeypatch.setattr("dmr.foundation.sandbox.pool.BASE_SECONDS", 0.5)
    site.add({"a.md": f"<heron>\n\n{SLOW_TO_HIGHLIGHT}"})
    member = signed_in(site)
    assert all("&lt;heron&gt;" in member.get("/acme/docs/a").text for _ in range(2))
    assert [event["reason"] for event in events("sandbox.job.failed")] == ["too slow"]
    assert "partly read a.md: The portal shows it as plain text" in site.dmr("sync").stdout


def test_a_server_answers_others_while_a_page_runs_into_the_cap(site, serve):
    site.add({"a.md": SLOW_TO_HIGHLIGHT}, audience="public")
    site.switch("public")
    server = serve()
    with ThreadPoolExecutor(3) as pool:
        views = [pool.submit(server.get, "/acme/docs/a") for _ in range(3)]
        answered = 0
        while not any(view.done() for view in views):
            answered += server.post(rpc("ping")).status_code == 200
        assert answered > 20 and [view.result().status_code for view in views] == [200] * 3
    assert len(server.events("sandbox.job.failed")) == 1


@pytest.mark.parametrize("name", ["line\nbreak", "ends\n", "carriage\rreturn"])
def test_a_name_with_a_line_break_has_a_working_address(site, name):
    site.add({f"{name}.md": "heron"})
    address = site.read(f"{name}.md")["url"].removeprefix(site.settings.origin)
    assert "heron" in signed_in(site).get(address).text.partition("<article")[2]
