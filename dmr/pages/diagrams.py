"""Draws Mermaid diagrams as SVG, so that a reader's browser runs no script for them."""

import functools
import re
from typing import Any

MAX_DIAGRAMS = 50
MAX_DIAGRAM_CHARACTERS = 20_000
# Labels as SVG's own text, which every browser shows inside an image.
_OPTIONS = '{"svg": {"pipeline": "resvg-safe"}}'
_SIZE = re.compile(r'viewBox="\S+ \S+ ([\d.]+) ([\d.]+)"')


def draw(source: str) -> tuple[str, int, int] | None:
    """The SVG, with its width and its height. None for a diagram that is broken or too large."""
    if len(source) > MAX_DIAGRAM_CHARACTERS or (merman := _import_merman()) is None:
        return None
    try:
        svg = merman.Merman().render_svg(source, _OPTIONS)
    except (merman.MermanError, merman.merman_uniffi.InternalError):
        return None
    size = _SIZE.search(svg)
    return (svg, round(float(size[1])), round(float(size[2]))) if size else None


@functools.cache
def _import_merman() -> Any:
    """It is built for few platforms. On the others a diagram shows its source."""
    try:
        import merman
    except ImportError:
        return None
    return merman
