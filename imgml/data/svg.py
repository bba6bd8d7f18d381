"""Renders SVG with resvg, from the file's own content alone."""

import importlib.util
import re
from pathlib import Path
from xml.etree import ElementTree

from imgml.data.svg_styles import make_styles_plain
from imgml.errors import UnreadableImage

_PIXELS_IN = {"px": 1, "pt": 4 / 3, "pc": 16, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96, "em": 16, "ex": 8}
_LEAST_FLUID_WIDTH = 300
"""What a browser gives an SVG with no size of its own. The units of its viewBox may be far larger than pixels."""


def bundled_fonts() -> Path:
    """The DejaVu fonts that matplotlib ships: a machine in CI may have no others."""
    spec = importlib.util.find_spec("matplotlib")
    assert spec and spec.origin
    return Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"


class Drawing:
    def __init__(self, data: bytes) -> None:
        try:
            self._root = ElementTree.fromstring(data)
        except ElementTree.ParseError as error:
            raise UnreadableImage(f"damaged SVG: {error}") from None
        if _name(self._root.tag) != "svg":
            raise UnreadableImage("a page of markup, not an image")
        if self._root.tag == "svg":
            self._root.set("xmlns", "http://www.w3.org/2000/svg")
        self.size = self._size()

    def png(self) -> bytes:
        import resvg_py

        self._refuse_what_would_be_missing()
        make_styles_plain(self._root)
        width, height = self.size
        self._root.attrib.update(width=str(width), height=str(height))
        try:
            rendered = resvg_py.svg_to_bytes(
                ElementTree.tostring(self._root, "unicode"),
                dpi=96,
                font_dirs=[str(bundled_fonts())],
                font_family="DejaVu Sans",
                sans_serif_family="DejaVu Sans",
                cursive_family="DejaVu Sans",
                fantasy_family="DejaVu Sans",
                serif_family="DejaVu Serif",
                monospace_family="DejaVu Sans Mono",
            )
        except ValueError as error:
            raise UnreadableImage(f"damaged SVG: {error}") from None
        return bytes(rendered)

    def _size(self) -> tuple[int, int]:
        width, height = (_length(self._root.get(side, "")) for side in ("width", "height"))
        view = [float(number) for number in re.findall(r"-?\d*\.?\d+(?:e[-+]?\d+)?", self._root.get("viewBox", ""))]
        if len(view) == 4 and min(view[2:]) > 0:
            width = width or (height * view[2] / view[3] if height else max(view[2], _LEAST_FLUID_WIDTH))
            height = height or width * view[3] / view[2]
        if not (width and height):
            raise UnreadableImage("an SVG with no size; give it a viewBox, or a width and a height")
        return max(1, round(width)), max(1, round(height))

    def _refuse_what_would_be_missing(self) -> None:
        """A verdict on a picture that lacks its background, or its text, would be a wrong one."""
        for parent in self._root.iter():
            for element in parent:
                name = _name(element.tag)
                if name == "foreignObject" and _name(parent.tag) != "switch" and "".join(element.itertext()).strip():
                    raise UnreadableImage("an SVG with HTML in it, which cannot be rendered; export it as PNG")
                links = [value for key, value in element.items() if _name(key) == "href"]
                for link in links if name in ("image", "feImage", "use") else ():
                    if link and not link.startswith("#") and not re.match(r"data:[^,]*,", link):
                        raise UnreadableImage(f"an SVG that links to {link[:200]}, which is never fetched; embed it")


def _name(tag: str) -> str:
    return tag.rpartition("}")[2]


def _length(text: str) -> float | None:
    match = re.fullmatch(r"\s*(\d*\.?\d+(?:e[-+]?\d+)?)\s*([a-z]*)\s*", text)
    return float(match[1]) * _PIXELS_IN.get(match[2], 1) if match else None
