"""Rewrites an SVG's styles in the CSS that resvg knows. It passes over the rest in silence, and draws in black."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from imgml.errors import UnreadableImage

_PAINTS = ("fill", "stroke", "color", "stop-color", "flood-color")
_PAINT = re.compile(rf"((?:^|[{{;])\s*(?:{'|'.join(_PAINTS)})\s*:)([^;{{}}!]*)", re.IGNORECASE)
_NO_COLOUR = ("", "none", "inherit", "transparent", "context-fill", "context-stroke", "freeze", "remove")
_VARIABLE = re.compile(r"(?<![\w-])(--[\w-]{1,100})\s*:([^;{}]{0,200})")
_USE_OF_ONE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,((?:[^()]|\([^()]*\)){0,200}))?\)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|$)", re.DOTALL)
# The picture is judged as it first looks on a light screen, which is just what leaving these out gives.
_FOR_OTHER_VIEWS = re.compile(
    r"@media[^{@]{0,200}(?:dark|print|reduce)[^{@]{0,200}\{(?:[^{}@]*\{[^{}]*\})*\s*\}", re.IGNORECASE
)
_UNKNOWN = re.compile(
    r"\b(?:var|calc)\(|@(?:media|layer|supports|container|scope)\b|:(?:is|where|not|has|nth-[a-z-]+)\(|"
    r":(?:last|only)-child|:[a-z]+-of-type",
    re.IGNORECASE,
)


def make_styles_plain(root: Element) -> None:
    sheets = root.findall(".//{*}style")
    for sheet in sheets:
        sheet.text = _FOR_OTHER_VIEWS.sub("", _COMMENT.sub("", sheet.text or "")).replace(":root", "svg")
    variables = defaultdict(set)
    for css in (*(sheet.text for sheet in sheets), *(element.get("style") for element in root.iter())):
        for name, value in _VARIABLE.findall(css or ""):
            variables[name].add(value.strip())

    def filled_in(css: str) -> str:
        def value_of(use: re.Match[str]) -> str:
            # One that has several values depends on the cascade.
            values = variables.get(use[1]) or {use[2] or use[0]}
            return next(iter(values)) if len(values) == 1 else use[0]

        css = _USE_OF_ONE.sub(value_of, _USE_OF_ONE.sub(value_of, _VARIABLE.sub("", css)))
        if unknown := _UNKNOWN.search(css):
            raise _cannot_render(f"'{unknown[0]}' in its CSS")
        return css

    def plain(css: str) -> str:
        return _PAINT.sub(lambda paint: paint[1] + _plain_paint(paint[2]), filled_in(css))

    for sheet in sheets:
        sheet.text = plain(sheet.text or "")
    for element in root.iter():
        for name, value in element.items():
            if name == "style" or name in _PAINTS:
                element.set(name, plain(value) if name == "style" else _plain_paint(filled_in(value)))


def _plain_paint(paint: str) -> str:
    paint = paint.strip()
    if paint.lower() in _NO_COLOUR or paint.startswith(("#", "url(")):
        return paint
    if paint.lower() == "currentcolor":
        return "currentColor"
    from coloraide import Color

    try:
        return Color(paint).convert("srgb").to_string(hex=True, fit="clip")
    except ValueError:
        raise _cannot_render(f"the colour '{paint[:80]}'") from None


def _cannot_render(what: str) -> UnreadableImage:
    return UnreadableImage(f"an SVG with {what}, which cannot be rendered; export it as PNG")
