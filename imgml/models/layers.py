"""Builds a config from its layers: the model's defaults, then a YAML file, then flags."""

import copy
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any, Self

import yaml

from imgml.data.text_files import read_text
from imgml.data.types import PathLike
from imgml.errors import ImgmlError
from imgml.models import folder as model_folder
from imgml.models.config import NO_MODEL, Config, Raw, as_list
from imgml.models.registry import DEFAULT_ENTRY, ENTRIES, locate, names_a_folder
from imgml.models.sections import DatasetSection
from imgml.ops import op_fields
from imgml.options import one_or_many
from imgml.settings import NOTHING, as_mapping

# These are two ways to say one thing, so a layer that gives one drops both from the layers below.
_LENGTHS = ("epochs", "steps")
# These hold keys and values, but are each one setting: a layer replaces them whole.
_WHOLE = ("class_weights", "space")


@dataclass(frozen=True)
class Request:
    """The settings that a user gave."""

    file: Path | None
    flags: Raw
    labels_from_names: bool = False

    @classmethod
    def of(
        cls,
        data: PathLike | Sequence[PathLike] | None,
        model: PathLike | None,
        file: PathLike | None,
        settings: Mapping[str, Any] | Iterable[str],
        named: Mapping[str, Any],
        labels_from_names: bool = False,
    ) -> Self:
        """From a verb's arguments. `named` has its other flags by their dotted keys, as None where not given."""
        named = {
            **named,
            "data": [{"path": os.fspath(path)} for path in as_list(data)] or None,
            "model": model if isinstance(model, str | None) else os.path.join(".", model),
        }
        flags = overrides(settings, {key: value for key, value in named.items() if value is not None})
        return cls(None if file is None else Path(file), flags, labels_from_names)

    def flags_give(self, key: str) -> bool:
        return _has(self.flags, key)

    def gives(self, key: str) -> bool:
        return self.flags_give(key) or (self.file is not None and _has(read_config(self.file), key))

    def resumed(self, saved: Raw, folder: Path, may_change: Sequence[str] = ()) -> Config:
        """The config of the run in `folder`. Settings given again must agree with it."""
        raw = rebased(saved, folder)
        asked = self.resolve(over=raw)
        now = asked.raw(folder)
        for key, value in Config.parse(raw).raw(folder).items():
            if now[key] != value and key not in may_change:
                raise ImgmlError(f"the run in '{folder}' began with other settings for '{key}'. Give --resume alone.")
        return asked

    def resolve(self, ample: bool = False, over: Raw | None = None) -> Config:
        """Lay them over the model's defaults (with `ample`, those for plenty of time), or over the config `over`."""
        from_file = read_config(self.file) if self.file else {}
        if self.flags.get("model", from_file.get("model")) != from_file.get("model"):
            from_file.pop("init", None)  # The flag says where to start.
        model = str(self.flags.get("model") or from_file.get("model") or DEFAULT_ENTRY)
        defaults = over or _defaults(model, ample)
        try:
            config = _parse(model, defaults, from_file, self.flags)
        except ImgmlError as error:
            if self.file and _problem(model, defaults, from_file) == str(error):
                raise ImgmlError(f"{self.file}: {error}") from None
            raise
        if self.labels_from_names:
            named = (replace(s, labels_from_names=True) if isinstance(s, DatasetSection) else s for s in config.data)
            config = replace(config, data=tuple(named))
        return config


def _has(raw: Any, key: str) -> bool:
    """Whether a layer sets the dotted `key`, or the list that holds it."""
    for part in key.split("."):
        if not isinstance(raw, Mapping):
            return True
        if part not in raw:
            return False
        raw = raw[part]
    return True


def _parse(model: str, defaults: Raw, *layers: Raw) -> Config:
    raw = reduce(_merge, layers, defaults)
    if not any("init" in layer for layer in layers) and _changes_network(defaults, raw):
        if names_a_folder(model):
            raise ImgmlError(f"the weights of '{model}' do not fit another network. Leave out --model.")
        raw["init"] = "backbone" if raw["network"].get("kind") in ("timm", "tower") else "random"
    return Config.parse({**raw, "model": defaults["model"]})


def _problem(model: str, defaults: Raw, layer: Raw) -> str | None:
    try:
        _parse(model, defaults, layer)
    except ImgmlError as error:
        return str(error)
    return None


def read_config(file: Path) -> Raw:
    if not (text := read_text(file)).strip():
        raise ImgmlError(f"{file} is empty. 'imgml models NAME --config' prints one to start from.")
    return rebased(as_mapping(_load_yaml(text, str(file)), str(file)), file.parent)


def rebased(config: Mapping[str, Any], folder: Path) -> Raw:
    """A config whose paths were relative to `folder`, with them made absolute."""
    raw = copy.deepcopy(dict(config))

    def absolute(path: Any) -> Any:
        if isinstance(path, list):
            return [absolute(item) for item in path]
        if not isinstance(path, str):
            return path
        return os.path.normpath(folder.resolve() / os.path.expanduser(path.replace("\\", "/")))

    def among_choices(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: among_choices(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(among_choices, value))
        return absolute(value) if isinstance(value, str) and value.startswith(("./", "../")) else value

    if "search" in raw:
        raw["search"] = among_choices(raw["search"])
    for key in ("model", "init"):
        name = raw.get(key)
        if isinstance(name, str) and name not in ("", *NO_MODEL) and names_a_folder(name):
            raw[key] = absolute(name) if "/" in name or os.path.isdir(absolute(name)) else name
    network = raw.get("network")
    if isinstance(network, dict) and os.path.isdir(str(absolute(network.get("backbone")))):
        network["backbone"] = absolute(network["backbone"])
    if "ops" in raw:
        raw["ops"] = [{"kind": name, **fields} for name, fields in map(op_fields, as_list(raw["ops"]))]
    for key in raw.keys() & {"data", "rehearse"}:
        raw[key] = [item if isinstance(item, dict) else {"path": item} for item in as_list(raw[key])]
    for item in [*raw.get("data", []), *raw.get("rehearse", []), *raw.get("ops", [])]:
        item.update({key: absolute(item[key]) for key in ("path", "photos") if item.get(key) not in NOTHING})
    return raw


def overrides(*settings: Iterable[str] | Mapping[str, Any]) -> Raw:
    """Nest dotted keys, given as mappings or as `--set` takes them."""
    raw: Raw = {}
    for given in settings:
        for dotted, value in given.items() if isinstance(given, Mapping) else map(_split_setting, one_or_many(given)):
            *parents, last = dotted.split(".")
            section = raw
            for parent in parents:
                section = section.setdefault(parent, {})
                if not isinstance(section, dict):
                    raise ImgmlError(f"cannot set '{dotted}': '{parent}' is already set to {section!r}.")
            section[last] = copy.deepcopy(value)
    return raw


def _split_setting(setting: str) -> tuple[str, Any]:
    key, equals, value = setting.partition("=")
    if not equals:
        raise ImgmlError(f"--set takes key=value, like train.epochs=10, not '{setting}'.")
    return key.strip(), _load_yaml(value, f"--set {key}") if value.startswith(("[", "{")) else value


def _defaults(model: str, ample: bool) -> Raw:
    if not names_a_folder(model):
        entry = ENTRIES[model]
        raw = read_config(entry.config_file)
        return _merge(raw, overrides(entry.ample)) if ample else raw
    folder = locate(model)
    model_folder.read_manifest(folder)
    saved = read_config(folder / model_folder.CONFIG)
    raw = _defaults(saved["model"] if saved.get("model") in ENTRIES else DEFAULT_ENTRY, ample=False)
    # The data and the schedule were that run's own. What describes its network must stay.
    try:
        kept = {key: saved[key] for key in ("task", "views", "network", "ops")}
    except KeyError as error:
        raise model_folder.damaged(folder / model_folder.CONFIG, f"it has no {error}") from None
    return {**raw, **kept, "init": str(folder.absolute())}


def _changes_network(defaults: Raw, raw: Raw) -> bool:
    before, after = defaults["network"], as_mapping(raw["network"], "network")
    return any(str(before.get(key)) != str(after.get(key)) for key in ("kind", "backbone"))


def _merge(below: Raw, above: Raw) -> Raw:
    if "kind" in below and above.get("kind", below["kind"]) != below["kind"]:
        return dict(above)  # Another kind has other keys.
    merged = dict(below)
    if above.keys() & _LENGTHS:
        merged = {key: value for key, value in merged.items() if key not in _LENGTHS}
    for key, value in above.items():
        nested = isinstance(value, dict) and isinstance(merged.get(key), dict) and key not in _WHOLE
        merged[key] = _merge(merged[key], value) if nested else value
    return merged


class _TextLoader(yaml.BaseLoader):
    """Reads every scalar as text, and refuses a key given twice, which YAML would settle silently."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if key.value in keys[:position]:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def _load_yaml(text: str, where: str) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ImgmlError(f"{where}{line}: {error.problem}.") from None
    except yaml.YAMLError as error:
        raise ImgmlError(f"{where} is not YAML: {str(error).splitlines()[0]}.") from None
