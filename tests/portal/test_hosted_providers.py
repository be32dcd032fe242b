"""Single sign-on with stand-ins that send what Okta, Google and Entra are documented to."""

import json
import time
from urllib.parse import parse_qsl, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey

from tests.support.git_server import LoopbackServer
from tests.support.portal import Visitor

KEY = RSAKey.generate_key(2048, {"kid": "one"})
EMAIL = "ana@acme.example"


class Provider(LoopbackServer):
    def __init__(self, site):
        super().__init__(lambda request: (200, {}, json.dumps(self.documents[request.path]).encode()))
        self.site = site

    def sign_in(self, claims, userinfo=None):
        """The callback's answer."""
        metadata = {f"{name}_endpoint": f"{self.origin}/{name}" for name in ("authorization", "token", "userinfo")}
        metadata |= {"issuer": self.origin, "jwks_uri": f"{self.origin}/keys"}
        self.documents = {
            "/.well-known/openid-configuration": metadata,
            "/keys": {"keys": [KEY.as_dict(private=False)]},
        }
        visitor, now = Visitor(self.site), int(time.time())
        asked = dict(parse_qsl(urlsplit(visitor.get("/sign-in/sso").location).query))
        usual = {"iss": metadata["issuer"], "sub": "1", "aud": "portal", "iat": now, "exp": now + 60}
        signed = jwt.encode({"alg": "RS256", "kid": "one"}, usual | {"nonce": asked["nonce"]} | claims, KEY)
        self.documents["/token"] = {"access_token": "a", "token_type": "Bearer", "id_token": signed}
        self.documents["/userinfo"] = {"sub": "1"} | (userinfo or {})
        return visitor.get("/sign-in/sso/callback", query_string={"code": "c", "state": asked["state"]})


@pytest.fixture
def provider(site):
    with Provider(site) as provider:
        site.configure(
            DMR_OIDC_ISSUER=provider.origin,
            DMR_OIDC_CLIENT_ID="portal",
            DMR_OIDC_CLIENT_SECRET="secret",
            DMR_OIDC_ALLOWED_DOMAINS="acme.example",
        )
        yield provider


def list_memberships(site):
    return site.sql("SELECT name FROM groups JOIN group_members ON id = group_id")


def test_okta_says_only_in_userinfo_that_an_address_is_verified(site, provider):
    thin, userinfo = {"email": EMAIL, "groups": ["ops"]}, {"email": EMAIL, "email_verified": True}
    assert provider.sign_in(thin, userinfo | {"sub": "someone else"}).status_code == 400
    assert provider.sign_in(thin, userinfo).status_code == 303
    assert list_memberships(site) == [("ops",)]


def test_at_google_only_hd_proves_a_domain(provider, monkeypatch):
    monkeypatch.setattr("dmr.accounts.claims._GOOGLE_ISSUERS", [provider.origin])
    claims = {"email": EMAIL, "email_verified": True}
    for more, status in (({}, 403), ({"hd": "other.example"}, 403), ({"hd": "acme.example"}, 303)):
        assert provider.sign_in(claims | more).status_code == status


def test_entra_is_asked_for_its_claim_and_its_overage_keeps_the_groups(site, provider):
    claims = {"email": EMAIL, "tid": "a tenant"}
    assert "xms_edov" in provider.sign_in(claims, {"email": EMAIL}).text
    claims |= {"xms_edov": True}
    provider.sign_in(claims | {"groups": ["ops"]})
    assert provider.sign_in(claims | {"_claim_names": {"groups": "src1"}}).status_code == 303
    assert list_memberships(site) == [("ops",)]
    provider.sign_in(claims)
    assert list_memberships(site) == []
