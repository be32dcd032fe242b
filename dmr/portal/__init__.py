"""The portal: server-rendered pages for people, with the routes for signing in, OAuth and webhooks.

A view parses its request, calls a feature and renders the result. It runs no SQL of its own, and `guard` has checked
the request before it starts. The package does not import `agent`.
"""

from datetime import timedelta

from flask import Flask

from dmr.accounts.sessions import SESSION_DAYS
from dmr.foundation.settings import get_secret_key
from dmr.portal import (
    account,
    admin,
    agent_access,
    failures,
    guard,
    llms,
    oauth,
    reading,
    reports,
    search,
    sign_in,
    single_sign_on,
    templating,
    webhooks,
)
from dmr.services import Services

MAX_FORM_BYTES = 100_000


def add_portal(app: Flask, services: Services) -> None:
    secure = services.settings.origin.startswith("https://")
    app.config.update(
        SECRET_KEY=get_secret_key(services.settings),
        MAX_CONTENT_LENGTH=MAX_FORM_BYTES,
        PERMANENT_SESSION_LIFETIME=timedelta(days=SESSION_DAYS),
        SESSION_COOKIE_NAME="__Host-dmr" if secure else "dmr",
        SESSION_COOKIE_SECURE=secure,
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        WTF_CSRF_TIME_LIMIT=None,
    )
    app.url_map.converters["owner"] = reading.OwnerConverter
    app.url_map.converters["rest"] = reading.RestConverter
    guard.install(app)
    failures.install(app)
    templating.install(app)
    for module in (
        reading,
        reports,
        llms,
        search,
        sign_in,
        single_sign_on,
        account,
        agent_access,
        oauth,
        admin,
        webhooks,
    ):
        app.register_blueprint(module.blueprint)
