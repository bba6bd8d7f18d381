"""Reads and changes a config by the keys of a search space.

Those are `--set`'s dotted keys, and three kinds more that reach into lists: `ops.rotate.degrees`, `data.0.weight`,
and `network.hidden.depth` or `.width`.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from imgml.errors import ImgmlError
from imgml.models import layers
from imgml.models.config import Config, Raw
from imgml.settings import Count, validated

_OF_AN_OP = re.compile(r"ops\.(\w+)\.(\w+)")
_OF_A_SOURCE = re.compile(r"(data|rehearse)\.(\d+)\.(\w+)")
_OF_LAYERS = re.compile(r"network\.(hidden|channels)\.(depth|width)")


def varied(config: Config, settings: Mapping[str, Any]) -> Config:
    in_lists = [key for key in settings if any(form.fullmatch(key) for form in (_OF_AN_OP, _OF_A_SOURCE, _OF_LAYERS))]
    if plain := {key: settings[key] for key in sorted(settings) if key not in in_lists}:
        config = layers.Request(None, layers.overrides(plain)).resolve(over=as_raw(config))
    if not in_lists:
        return config
    raw = as_raw(config)
    for key in sorted(in_lists):
        _set_in_list(raw, key, settings[key])
    return Config.parse(raw)


def value_of(config: Config, key: str) -> Any:
    """None if the config has no such setting, or leaves it open."""
    value: Any = as_raw(config)
    value["ops"] = {op["kind"]: op for op in value["ops"]}
    for part in key.split("."):
        if isinstance(value, list):
            value = {"depth": len(value), "width": next(iter(value), None)} | {str(i): v for i, v in enumerate(value)}
        value = value.get(part) if isinstance(value, dict) else None
    return value


def as_raw(config: Config) -> Raw:
    """With absolute paths."""
    return layers.rebased(config.raw(Path.cwd()), Path.cwd())


def _set_in_list(raw: Raw, key: str, value: Any) -> None:
    if match := _OF_AN_OP.fullmatch(key):
        kind, name = match.groups()
        if not any(op["kind"] == kind for op in raw["ops"]):
            raw["ops"].append({"kind": kind})
        raw["ops"] = [{**op, name: value} if op["kind"] == kind else op for op in raw["ops"]]
    elif match := _OF_A_SOURCE.fullmatch(key):
        section, position, name = match.groups()
        if int(position) >= len(raw[section]):
            raise ImgmlError(f"'{section}' has no source {position}: it has {len(raw[section])}, counted from 0.")
        raw[section][int(position)][name] = value
    else:
        _, name, aspect = key.split(".")
        if not (sizes := raw["network"].get(name)):
            raise ImgmlError(f"this '{raw['network']['kind']}' network has no '{name}' to make deeper or wider.")
        raw["network"][name] = (_with_depth if aspect == "depth" else _with_width)(sizes, validated(Count, value, key))


def _with_depth(sizes: list[int], depth: int) -> list[int]:
    return sizes[:depth] + sizes[-1:] * (depth - len(sizes))


def _with_width(sizes: list[int], width: int) -> list[int]:
    """The first layer gets `width`, and the others keep their proportion to it."""
    return [max(1, round(size * width / sizes[0])) for size in sizes]
