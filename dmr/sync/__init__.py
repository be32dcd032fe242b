"""Brings a repository from its source into Postgres."""
