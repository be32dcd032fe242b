"""Rewrites what site generators add to Markdown as CommonMark with plain <div> boxes.

That covers MDX, the admonitions and tabs of Docusaurus, MkDocs and VitePress, Hugo's shortcodes, and Liquid and
Jinja tags. Nothing is evaluated: the words are kept and the syntax is dropped. Code is never touched.
"""

from dmr.pages.dialects.blocks import CommonMark, to_commonmark

__all__ = ["CommonMark", "to_commonmark"]
