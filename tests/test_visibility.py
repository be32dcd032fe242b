"""Whatever the app registers must answer the same with a hidden repository as without it."""

import re

import pytest

from dmr.agent.tools import TOOLS
from tests.support.portal import Visitor, list_routes, signed_in
from tests.support.site import rpc, tool_call

HIDDEN = "---\ntype: Zebratype\ntags: [zebratag]\nstatus: zebrastatus\n---\n# Zebratitle\n\nshared zebra ![i](i.png)"
ASKED = {
    "repository": [None, "acme/docs", "covert/plans"],
    "query": ["shared", "shared zebra", "zebar"],
    "path": ["docs/a.md", "docs/a", "docs/b", "covert/plans/docs/b.md"],
    "content": [HIDDEN + " [b](/b.md)"],
    "tag": [None, "zebratag"],
    "directory": [None, "covert"],
}


def walk(site, visitor, token):
    answers = {}
    for tool in TOOLS.values():
        calls = [{}]
        for name in tool.arguments().fields.keys() & ASKED:
            calls = [call | {name: value} for call in calls for value in ASKED[name]]
        for arguments in calls:
            answers[tool.name, str(arguments)] = site.post(tool_call(tool.name, **arguments), token=token).text
    for uri in ("docs://list", "docs://covert/plans/docs/b", "docs://docs/a"):
        answers[uri] = site.post(rpc("resources/read", {"uri": uri}), token=token).text
    for method in ("resources/list", "resources/templates/list", "tools/list", "prompts/list"):
        answers[method] = site.post(rpc(method), token=token).text
    for owner, name in (("acme", "docs"), ("covert", "plans")):
        for rest in ("docs/a", "docs/b", "docs/b.md", "docs/i.png", "docs/"):
            for endpoint, method, path in list_routes(site.app, owner=owner, name=name, rest=rest):
                if method != "GET" or endpoint == "static":
                    continue
                for query in (
                    "",
                    "?q=shared",
                    "?q=zebra&mode=meaning",
                    "?tag=zebratag",
                    "?q=a&repository=covert/plans",
                ):
                    if (path, query) not in answers and (not query or "search" in endpoint):
                        answer = visitor.get(
                            path + query, headers={"Authorization": f"Bearer {token}"} if token else {}
                        )
                        answers[path, query] = answer.status_code, answer.text
    # What changes by itself: CSRF tokens and times.
    changing = r'(csrf_token" value=|csrfToken":)"[^"]*"|<time.*?</time>'
    return {key: re.sub(changing, "", str(answer)) for key, answer in answers.items()}


@pytest.mark.parametrize("hidden_by", ["block", "restriction", "being anonymous"])
def test_a_hidden_repository_changes_no_answer(site, hidden_by):
    site.configure(DMR_RATE_LIMIT_PER_MINUTE=10_000)
    site.switch("public")
    site.switch("discovery")
    site.add({"docs/a.md": "# A\n\nshared words", "docs/c.md": "other"}, audience="public")
    visitor, token = (Visitor(site), None) if hidden_by == "being anonymous" else (signed_in(site), site.token)
    before = walk(site, visitor, token)
    audience = {"block": "public", "restriction": "restricted", "being anonymous": "members"}[hidden_by]
    site.add({"docs/a.md": HIDDEN, "docs/b.md": HIDDEN, "docs/i.png": b"zebra"}, "covert/plans", audience=audience)
    site.block("covert/plans", blocked=hidden_by == "block")
    assert walk(site, visitor, token) == before
    assert "Zebratitle" not in str(before.values())
    site.sql("UPDATE repositories SET blocked = false, audience = 'public'")
    assert "Zebratitle" in str(walk(site, visitor, token).values())
