import pytest

from dmr.foundation.client_address import find_client_address
from dmr.foundation.settings import load_settings

FORGED, CLIENT, PROXY = "192.0.2.1", "198.51.100.2", "203.0.113.3"
HEROKU = {"DYNO": "web.1", "SECRET_KEY": "key", "PUBLIC_URL": "https://docs.example.com"}


@pytest.mark.parametrize(
    ("proxies", "forwarded_for", "address"),
    [
        (0, CLIENT, None),
        (1, None, None),
        (1, f"{FORGED}, {CLIENT}", CLIENT),
        (2, f"{FORGED},{CLIENT} , {PROXY}", CLIENT),
        (2, CLIENT, None),
        (1, f"{FORGED}, unknown", None),
        (1, "2001:db8:1:2:3:4:5:6", "2001:db8:1:2::/64"),
        (1, f"::ffff:{CLIENT}", CLIENT),
    ],
)
def test_only_what_a_trusted_proxy_appended_is_believed(proxies, forwarded_for, address):
    settings = load_settings({"DMR_TRUSTED_PROXIES": str(proxies)})
    assert find_client_address(settings, {"X-Forwarded-For": forwarded_for}.get) == address


@pytest.mark.parametrize(
    ("environment", "headers"),
    [
        (HEROKU, {"X-Forwarded-For": f"{FORGED}, {CLIENT}"}),
        ({"FLY_APP_NAME": "docs"}, {"Fly-Client-IP": CLIENT, "X-Forwarded-For": FORGED}),
        ({"VERCEL": "1"}, {"X-Vercel-Forwarded-For": f"{CLIENT}, {PROXY}"}),
        ({"FLY_APP_NAME": "docs", "DMR_TRUSTED_PROXIES": "1"}, {"Fly-Client-IP": PROXY, "X-Forwarded-For": CLIENT}),
    ],
)
def test_a_platforms_header_is_used_unless_proxies_are_counted(environment, headers):
    assert find_client_address(load_settings(environment), headers.get) == CLIENT
