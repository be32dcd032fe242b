import json

import pytest

from dmr.accounts import tokens, users
from tests.support.site import rpc

LIMIT = 262_144


def padded(size):
    return json.dumps(rpc("ping")).encode().ljust(size)


def test_the_first_failing_check_answers(site, events):
    request = {"method": "PUT", "headers": {"Origin": "https://other.example"}, "data": padded(LIMIT + 1)}
    repairs = [
        lambda: site.switch("mcp"),
        lambda: request.update(method="POST"),
        lambda: request["headers"].update(Origin=site.settings.origin),
        lambda: request.update(data=padded(LIMIT)),
        lambda: request["headers"].update(Authorization=f"bEaReR {site.token}"),
        lambda: None,
    ]
    site.switch("mcp", on=False)
    answers = []
    for repair in repairs:
        answers.append(site.http.open("/api/mcp", content_type="application/json", **request))
        repair()
    assert [answer.status_code for answer in answers] == [404, 405, 403, 413, 401, 200]
    assert answers[1].headers["Allow"] == "POST"
    assert all(answer.headers["Cache-Control"] == "no-store" for answer in answers)
    assert not any(name.startswith(("Access-Control", "Set-Cookie")) for a in answers for name, _ in a.headers)
    assert events("mcp.request.refused") == [
        {"status": 404, "reason": "disabled"},
        {"status": 405, "reason": "method"},
        {"status": 403, "reason": "origin"},
        {"status": 413, "reason": "too_large"},
        {"status": 401, "reason": "unauthorized"},
    ]


def test_every_other_method_is_405_and_404_when_off(site):
    methods = ["GET", "HEAD", "OPTIONS", "PUT", "PATCH", "DELETE", "PROPFIND"]
    assert {site.http.open("/api/mcp", method=method).status_code for method in methods} == {405}
    site.switch("mcp", on=False)
    assert {site.http.open("/api/mcp", method=method).status_code for method in methods} == {404}


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}, {"Origin": "http://other.example", "Host": "other.example"}],
)
def test_browsers_on_other_sites_are_refused(site, headers):
    assert site.post(rpc("ping"), headers=headers).status_code == 403


def test_every_refused_credential_gets_the_same_401(site):
    revoked, expired = site.add_token(site.user), site.add_token(site.user)
    site.do(tokens.revoke_token, 2, owner=None)
    site.sql("UPDATE tokens SET expires_at = now() WHERE id = 3")
    leaver, disabled = site.add_user("leaver@example.com")
    site.do(users.set_disabled, leaver, disabled=True)
    answers = [site.post(rpc("ping"), token=token) for token in (None, "dmr_unknown", "é", revoked, expired, disabled)]
    answers.append(site.post(rpc("ping"), headers={"Authorization": f"Basic {site.token}"}))
    assert len({(answer.status_code, answer.data, str(answer.headers)) for answer in answers}) == 1
    assert (answers[0].status_code, answers[0].headers["WWW-Authenticate"]) == (401, 'Bearer realm="DocMyRepos"')


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Accept": "application/json, text/event-stream"}, 200),
        ({"Accept": "*/*"}, 200),
        ({"Accept": "application/json; charset=utf-8"}, 200),
        ({}, 200),
        ({"Accept": "text/html"}, 406),
    ],
)
def test_any_accept_that_admits_json_is_served(site, headers, status):
    assert site.post(rpc("ping"), headers=headers, path="/api/mcp/").status_code == status


def test_a_body_that_is_not_declared_json_is_415(site):
    answer = site.http.post("/api/mcp", data=padded(0), headers={"Authorization": f"Bearer {site.token}"})
    assert answer.status_code == 415


def test_a_call_records_the_tokens_last_use(site):
    site.post(rpc("ping"))
    assert site.sql("SELECT last_used_at IS NOT NULL FROM tokens") == [(True,)]
