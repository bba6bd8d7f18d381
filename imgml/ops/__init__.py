"""Random changes to examples. The same ops serve training, `augment` and `evaluate --op`."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from imgml.errors import ImgmlError, suggest
from imgml.ops import colour, geometry
from imgml.ops.background import Background
from imgml.ops.base import Op, apply
from imgml.ops.scatter import Scatter
from imgml.options import one_or_many
from imgml.settings import as_mapping, build, plain

__all__ = ["OPS", "Op", "apply", "defaults_of", "op_fields", "parse_op", "parse_ops"]

_ALL: tuple[type[Op], ...] = (
    geometry.Flip,
    geometry.Rotate,
    geometry.Shear,
    geometry.Zoom,
    geometry.Stretch,
    geometry.Crop,
    geometry.Perspective,
    colour.Brightness,
    colour.ColourJitter,
    colour.Contrast,
    colour.Blur,
    colour.Noise,
    colour.Jpeg,
    colour.Downscale,
    colour.Erase,
    Background,
    Scatter,
)
OPS = {op.kind: op for op in _ALL}


def parse_op(spec: str | Mapping[str, Any]) -> Op:
    name, fields = op_fields(spec)
    if name not in OPS:
        raise ImgmlError(f"unknown op '{name}'. {suggest(name, OPS)}")
    return build(OPS[name], fields, name)


def defaults_of(op: type[Op]) -> str:
    """As `--op` takes it: `rotate:degrees=15`. A parameter with no default is only named."""
    defaults = {name: value for name, value in plain(op()).items() if name != "kind" and (name, value) != ("p", 1)}
    return f"{op.kind}:" + ",".join(
        name if value is None or value is False else f"{name}={value}" for name, value in defaults.items()
    )


def op_fields(spec: str | Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """Read `rotate:degrees=20,p=0.5`, `{kind: rotate, degrees: 20}` or `{rotate: {degrees: 20}}`."""
    if isinstance(spec, str):
        name, _, arguments = spec.partition(":")
        pairs = (argument.partition("=") for argument in re.split(r",(?![^(]*\))", arguments) if argument)
        return name.strip(), {key.strip(): value.strip() if equals else "true" for key, equals, value in pairs}
    fields = dict(as_mapping(spec, "ops"))
    if "kind" not in fields and len(fields) == 1:
        [(name, inner)] = fields.items()
        return name, dict(as_mapping(inner, name))
    return str(fields.pop("kind", "")), fields


def parse_ops(ops: Iterable[str]) -> list[Op]:
    return [parse_op(op) for op in one_or_many(ops)]
