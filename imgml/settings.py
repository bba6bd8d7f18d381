"""Turns plain data, from YAML or flags, into the dataclasses that declare settings.

Each component declares its own settings as a frozen dataclass. Those stay free of pydantic, which `predict` has no
time to import; it is called here, one field at a time.
"""

import dataclasses
import functools
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar, get_type_hints

from annotated_types import Ge, Gt, Le, Lt

from imgml.errors import ImgmlError, suggest

Count = Annotated[int, Ge(1)]
Positive = Annotated[float, Gt(0), Lt(float("inf"))]
NonNegative = Annotated[float, Ge(0), Lt(float("inf"))]
Share = Annotated[float, Ge(0), Le(1)]

NOTHING = (None, "", "null", "~")

Settings = TypeVar("Settings")
AnyKind = TypeVar("AnyKind", bound="Kind")


@dataclasses.dataclass(frozen=True)
class Kind:
    """Settings of a component that has alternatives, told apart by a `kind` key."""

    kind: ClassVar[str]


def build(cls: type[Settings], raw: Any, where: str, **ready: Any) -> Settings:
    """Validate the mapping `raw` as a `cls`. `where` is its dotted key, for errors; `ready` fields are taken as is."""
    prefix = f"{where}." if where else ""
    hints = _field_types(cls)  # type: ignore[arg-type]
    values = {}
    for key, value in as_mapping(raw, where).items():
        if key not in hints:
            raise ImgmlError(f"unknown key '{prefix}{key}'. {suggest(prefix + key, [prefix + name for name in hints])}")
        if key not in ready:
            values[key] = validated(hints[key], value, prefix + key)
    try:
        return cls(**values, **ready)
    except ValueError as error:
        raise ImgmlError(f"{where or 'config'}: {error}") from None


def build_kind(kinds: Mapping[str, type[AnyKind]], raw: Any, where: str) -> AnyKind:
    fields = dict(as_mapping(raw, where))
    kind = str(fields.pop("kind", ""))
    if kind not in kinds:
        raise ImgmlError(f"{where}: unknown kind '{kind}'. {suggest(kind, kinds)}")
    return build(kinds[kind], fields, where)


def validated(annotation: Any, value: Any, where: str) -> Any:
    import pydantic

    adapter: pydantic.TypeAdapter[Any] = pydantic.TypeAdapter(annotation)
    # YAML is read as text, so that labels such as `no`, `null` and `007` survive. The field's type decides.
    readings = [None, value] if value in NOTHING else [value]
    if isinstance(value, str):
        readings += [float(value[:-1]) / 100] if re.fullmatch(r"\d+(\.\d+)?%", value) else []
        readings.append([part.strip() for part in value.split(",")])
    problems = []
    for reading in readings:
        try:
            return adapter.validate_python(reading)
        except pydantic.ValidationError as error:
            problems.append(", or ".join(dict.fromkeys(problem["msg"].lower() for problem in error.errors())))
    raise ImgmlError(f"'{where}' cannot be {value!r}: {problems[0]}.")


def as_mapping(raw: Any, where: str) -> Mapping[str, Any]:
    if raw in NOTHING:
        return {}
    if not isinstance(raw, Mapping):
        raise ImgmlError(f"'{where}' must hold keys and values, not {raw!r}.")
    return raw


def plain(value: Any, base: Path | None = None) -> Any:
    """The reverse of `build`: data that JSON or YAML can hold, with paths made relative to the folder `base`."""
    if dataclasses.is_dataclass(value):
        fields = {field.name: plain(getattr(value, field.name), base) for field in dataclasses.fields(value)}
        return {"kind": value.kind, **fields} if isinstance(value, Kind) else fields
    if isinstance(value, Mapping):
        return {key: plain(item, base) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, base) for item in value]
    if isinstance(value, Path):
        return relative_path(value, base) if base else value.as_posix()
    return value


def relative_path(path: Path, base: Path) -> str:
    """`path` as seen from `base`, always starting with a dot so that it is never taken for a name."""
    try:
        relative = Path(os.path.relpath(os.path.abspath(path), base.resolve())).as_posix()
    except ValueError:  # Windows has no relative path between drives.
        return path.absolute().as_posix()
    return relative if relative.startswith("../") else f"./{relative}"


def seconds(duration: str | float) -> float:
    """Read `90`, `60s`, `10m` or `1h30m`."""
    number = r"(\d+(?:\.\d+)?)"
    match = re.fullmatch(rf"(?:{number}h)?(?:{number}m(?:in)?)?(?:{number}s?)?", str(duration).replace(" ", ""))
    parts = match.groups() if match else (0, 0, 0)
    if not (total := sum(float(part or 0) * unit for part, unit in zip(parts, (3600, 60, 1), strict=True))):
        raise ImgmlError(f"'{duration}' is not a length of time. Write it like 60s, 10m or 1h30m.")
    return total


@functools.cache
def _field_types(cls: type) -> dict[str, Any]:
    hints = get_type_hints(cls, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(cls)}
