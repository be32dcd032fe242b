"""Postgres: the pool, query helpers, migrations, backups and the embedded server.

It imports only `foundation`. A feature's queries live with that feature, not here.
"""
