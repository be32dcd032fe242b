"""Rewrites what site generators add to Markdown as CommonMark with plain <div> boxes."""

from dmr.pages.dialects.blocks import CommonMark, to_commonmark

__all__ = ["CommonMark", "to_commonmark"]
