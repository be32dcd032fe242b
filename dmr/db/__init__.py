"""Postgres: the pool, query helpers, migrations and the embedded server."""
