"""Builds the Flask application with its one pool."""

from flask import Flask, Response, jsonify

from dmr.agent import endpoint
from dmr.db.pool import Database
from dmr.db.queries import fetch_value
from dmr.foundation.errors import Unavailable
from dmr.foundation.sandbox import Sandbox
from dmr.foundation.settings import Settings, load_settings
from dmr.portal import add_portal
from dmr.search.embedder import Embedder
from dmr.services import Services
from dmr.usage.counting import UsageCounter

HEALTH_SECONDS = 2.0
# While one runs into its cap, the other serves everyone else.
SANDBOX_CHILDREN = 2


def create_app(settings: Settings | None = None, *, sandbox: Sandbox | None = None) -> Flask:
    """Call it after the fork, and after gevent has patched."""
    settings = settings or load_settings()
    database = Database(settings.require_database_url(), size=settings.web_connections // settings.web_processes)
    services = Services(
        settings, database, Embedder(settings), sandbox or Sandbox(SANDBOX_CHILDREN), UsageCounter(database)
    )
    app = Flask("dmr.portal")
    app.extensions["dmr"] = services
    app.register_blueprint(endpoint.create_blueprint(services))

    add_portal(app, services)

    @app.get("/api/health")
    def health() -> tuple[Response, int, dict[str, str]]:
        headers = {"Cache-Control": "no-store"}
        try:
            with database.read(seconds=HEALTH_SECONDS) as connection:
                fetch_value(connection, "SELECT single FROM workspace")
        except Unavailable:
            return jsonify(status="unavailable"), 503, headers
        return jsonify(status="ok"), 200, headers

    return app
