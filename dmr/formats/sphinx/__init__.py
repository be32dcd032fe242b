"""Sphinx's two markups, reStructuredText and MyST, which share its directives and roles. No extension is run."""
