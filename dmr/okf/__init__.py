"""The Open Knowledge Format (OKF): Markdown files that each describe one concept, with YAML frontmatter.

This package reads a concept's fields, says whether it is stale or verified, and validates it. It works on the text and
values that it is given, and touches no database, file or network.
"""
