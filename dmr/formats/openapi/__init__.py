"""Turns OpenAPI descriptions into Markdown pages."""
