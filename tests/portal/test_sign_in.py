import pytest

from dmr.workspace.addresses import RESERVED_OWNERS
from tests.support.portal import PASSWORD, Visitor, add_person, list_routes, secret_in, signed_in

NEW = {"password": "another password", "again": "another password"}
WITHOUT_CSRF = ("agent.", "webhooks.", "oauth.register", "oauth.token", "oauth.revoke")


def test_a_session_is_stored_hashed_and_ends_at_sign_out(site):
    visitor = signed_in(site)
    cookie = visitor.http.get_cookie("dmr")
    assert cookie.http_only and cookie.same_site == "Lax"
    assert site.sql("SELECT length(hash) FROM sessions") == [(32,)]
    visitor.post("/sign-out")
    visitor.http.set_cookie("dmr", cookie.value)
    assert not visitor.signed_in


def test_attempts_are_throttled_and_the_form_keeps_the_email(site):
    add_person(site, "a@example.com")
    visitor = Visitor(site)
    answers = [visitor.sign_in("a@example.com", "wrong") for _ in range(10)]
    assert {answer.status_code for answer in answers} == {400}
    assert 'value="a@example.com"' in answers[0].text
    assert visitor.sign_in("A@example.com").status_code == 429
    site.sql("UPDATE attempts SET expires_at = now()")
    assert visitor.sign_in(" A@example.com").status_code == 303


@pytest.mark.parametrize(
    "wanted", ["https://other.example", "//other.example", "/\\other.example", "/\t/other.example"]
)
def test_sign_in_never_redirects_to_another_site(site, wanted):
    add_person(site, "a@example.com")
    assert Visitor(site).sign_in("a@example.com", next=wanted).location == "/"


def test_changing_a_password_ends_other_sessions(site):
    here, there = signed_in(site), Visitor(site)
    there.sign_in("member@example.com")
    assert here.post("/account/password", current="wrong", **NEW).status_code == 400
    assert here.post("/account/password", current=PASSWORD, password="short", again="short").status_code == 400
    assert there.signed_in
    here.post("/account/password", current=PASSWORD, **NEW)
    assert here.signed_in and not there.signed_in
    assert there.sign_in("member@example.com", NEW["password"]).status_code == 303


def test_an_invitation_works_once_and_a_reset_expires(site):
    admin, invited = signed_in(site, "admin@example.com", admin=True), Visitor(site)
    link = secret_in(admin.post("/admin/users", email="new@example.com"))
    assert "new@example.com" in invited.post("/sign-in/link", link=link, look="").text
    assert invited.post("/sign-in/link", link=link, password="another password", again="differs").status_code == 400
    invited.post("/sign-in/link", link=link, **NEW)
    assert invited.signed_in
    assert Visitor(site).post("/sign-in/link", link=link, **NEW).status_code == 404
    reset = secret_in(admin.post("/admin/users/link", user="new@example.com"))
    site.sql("UPDATE sign_in_links SET expires_at = now()")
    assert invited.post("/sign-in/link", link=reset, **NEW).status_code == 404


def test_every_unsafe_route_needs_a_csrf_token(site):
    site.switch("feedback")
    admin = signed_in(site, admin=True)
    site.switch("oauth")
    for endpoint, method, path in list_routes(site.app):
        if method != "GET" and not endpoint.startswith(WITHOUT_CSRF):
            answer = admin.http.open(path, method=method)
            assert (answer.status_code, "CSRF" in answer.text) == (400, True), path


def test_admin_routes_refuse_members_and_strangers(site):
    member = signed_in(site)
    for _, method, path in list_routes(site.app):
        if path.startswith("/admin"):
            assert member.http.open(path, method=method, data={"csrf_token": member.csrf()}).status_code == 403
            assert site.http.open(path, method=method).location.startswith("/sign-in")


def test_the_portals_own_addresses_are_reserved(site):
    # One segment alone cannot be taken for a repository.
    firsts = {rule.rule.split("/")[1] for rule in site.app.url_map.iter_rules() if rule.rule.count("/") > 1}
    assert firsts - {"<owner:owner>"} <= RESERVED_OWNERS
    unknown = site.http.get("/.well-known/unknown")
    assert (unknown.status_code, unknown.is_json) == (404, True)
    assert "unsafe" not in site.http.get("/sign-in").headers["Content-Security-Policy"]
