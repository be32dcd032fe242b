"""A cookie that says who has signed in from this browser. It opens nothing, and only earns attempts of its own."""

from datetime import timedelta

from flask import Response, current_app, g, request, session
from itsdangerous import BadData, URLSafeTimedSerializer

from dmr.accounts.secrets import hash_secret, make_secret
from dmr.accounts.users import normalise_email
from dmr.portal.context import SESSION_KEY

LIFETIME = timedelta(days=365)
MAX_PEOPLE = 10


def find_browser(email: str) -> str | None:
    """A name for this browser, if that person has signed in from it."""
    if g.user and g.user.email == normalise_email(email):
        return str(session[SESSION_KEY])
    return _read().get(_digest(email))


def remember_browser(response: Response, email: str) -> None:
    known = list(({_digest(email): make_secret()[:16]} | _read()).items())[:MAX_PEOPLE]
    secure = current_app.config["SESSION_COOKIE_SECURE"]
    response.set_cookie(_name(), _signer().dumps(known), LIFETIME, secure=secure, httponly=True, samesite="Lax")


def _read() -> dict[str, str]:
    try:
        return dict(_signer().loads(request.cookies.get(_name(), ""), max_age=int(LIFETIME.total_seconds())))
    except BadData:
        return {}


def _digest(email: str) -> str:
    return hash_secret(normalise_email(email)).hex()[:32]


def _name() -> str:
    return f"{current_app.config['SESSION_COOKIE_NAME']}-browser"


def _signer() -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(current_app.config["SECRET_KEY"], salt="known browser")
