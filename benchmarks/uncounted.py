"""The app without its usage counts, to measure what they cost."""

from flask import Flask

from dmr import factory


def create_app() -> Flask:
    app = factory.create_app()
    usage = app.extensions["dmr"].usage
    for name in dir(usage):
        if name.startswith("count_"):
            setattr(usage, name, lambda *_, **__: None)
    return app
