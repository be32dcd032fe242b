import pytest

from tests.support.portal import secret_in, signed_in
from tests.support.site import rpc


@pytest.fixture
def admin(site):
    return signed_in(site, "admin@example.com", admin=True)


def test_the_token_api_needs_a_session_and_shows_a_token_once(site):
    member = signed_in(site)
    headers = {"X-CSRFToken": member.get("/api/tokens").json["csrfToken"]}
    created = member.http.post("/api/tokens", json={"name": "ci", "expiresInDays": 30}, headers=headers).json
    assert created["expiresAt"] and site.post(rpc("ping"), token=created["token"]).status_code == 200
    listed = member.get("/api/tokens")
    assert listed.json["tokens"][0]["lastUsedAt"] and created["token"] not in listed.text
    assert site.post({"name": "more"}, token=created["token"], path="/api/tokens").status_code == 401
    for body in ([], {"name": ""}, *({"name": "a", "expiresInDays": days} for days in (0, 1.9))):
        assert member.http.post("/api/tokens", json=body, headers=headers).status_code == 400
    deep = member.http.post("/api/tokens", data="[" * 50_000, content_type="application/json", headers=headers)
    assert deep.status_code == 400
    assert member.http.delete("/api/tokens/1", headers=headers).status_code == 404
    assert member.http.delete(f"/api/tokens/{created['id']}", headers=headers).status_code == 204
    assert site.post(rpc("ping"), token=created["token"]).status_code == 401


def test_turning_mcp_off_hides_the_agent_side_and_keeps_tokens(site, admin):
    token = secret_in(admin.post("/agent-access", name="laptop"))
    admin.post("/admin/workspace")
    answers = [
        admin.get("/agent-access"),
        admin.get("/api/tokens"),
        site.http.post("/api/tokens"),
        site.post(rpc("ping")),
    ]
    assert [answer.status_code for answer in answers] == [404] * 4
    admin.post("/admin/workspace", mcp="on")
    assert site.post(rpc("ping"), token=token).status_code == 200


def test_users_are_managed_and_the_last_administrator_stays(site, admin):
    for action in ("demote", "disable"):
        assert "last administrator" in admin.post(f"/admin/users/{action}", user="admin@example.com").text
    member = signed_in(site)
    admin.post("/admin/users/promote", user="member@example.com")
    assert member.get("/admin").status_code == 200
    admin.post("/admin/users/disable", user="member@example.com")
    admin.post("/admin/users/enable", user="member@example.com")
    assert not member.signed_in
    admin.post("/admin/users/revoke", user=site.user.email)
    assert site.post(rpc("ping")).status_code == 401


@pytest.mark.parametrize("source", ["/tmp", "file:///tmp", "http://127.0.0.1/a/b", "https://127.0.0.1/a/b"])
def test_the_form_takes_only_https_on_allowed_hosts_and_keeps_its_input(site, admin, source):
    answer = admin.post("/admin/repositories", source=source, docs="manual", token="hunter2")
    assert answer.status_code == 400 and "must" in answer.text
    assert f'value="{source}"' in answer.text and 'value="manual"' in answer.text and "hunter2" not in answer.text
    assert site.sql("SELECT count(*) FROM repositories") == [(0,)]


def test_a_repositorys_page_shows_its_trouble(site, admin):
    assert "Add a repository" in admin.get("/").text
    site.add({"a.md": "a", "bad.md": b"\xff"})
    site.edit({"a.md": None, "bad.md": None})
    text = admin.get("/admin/repositories/acme/docs").text
    assert all(part in text for part in ("No worker is running", "no Markdown file", "bad.md", "not UTF-8"))
    admin.post("/admin/repositories/acme/docs/sync")
    assert site.sync_state().due
    admin.post("/admin/repositories/acme/docs", name="acme/renamed", audience="public")
    assert site.repository("acme/renamed").audience == "public"
    admin.post("/admin/repositories/acme/renamed/remove")
    assert site.call("list_repositories")["repositories"] == []
