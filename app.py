"""The application factory, for `flask --app app`."""

from dmr.factory import create_app

__all__ = ["create_app"]
