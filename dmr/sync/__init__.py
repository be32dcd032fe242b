"""Brings a repository from its source into Postgres: compare, compile, publish.

Its reads ignore who is asking, so only commands, the worker, webhooks and the admin pages may use it.
"""
