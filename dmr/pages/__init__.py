"""Markdown as people save it: the one parser behind sync, the validator and the portal."""
