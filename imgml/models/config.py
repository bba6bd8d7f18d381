"""A whole config, validated."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from imgml.errors import ImgmlError, listed, suggest
from imgml.models.registry import locate, names_a_folder
from imgml.models.sections import (
    NETWORKS,
    DatasetSection,
    GeneratorSection,
    Network,
    Reader,
    Search,
    Timm,
    Tower,
    Train,
)
from imgml.ops import Op, parse_op
from imgml.settings import NOTHING, as_mapping, build, build_kind, plain, relative_path
from imgml.synth import make_generator
from imgml.tasks import TASKS, VIEWS, Views

Raw = dict[str, Any]
NO_MODEL = ("random", "backbone")
"""The values of `init` that name no model."""

# A tower's head is solved for, and not trained in steps.
_NOT_FOR_TOWERS = (
    *("batch_size", "optimiser", "learning_rate", "head_learning_rate", "weight_decay"),
    *("warmup", "label_smoothing", "patience", "precision"),
)


@dataclass(frozen=True)
class Config:
    model: str
    """The registry entry that this config's defaults came from."""
    task: str
    """`classify`, `read`, `contrast` or `text`."""
    views: Views
    network: Network
    train: Train
    init: str = "random"
    """Where the weights start: `random`, `backbone`, a registry name or a model folder."""
    classes: tuple[str, ...] | None = None
    """Learn only these."""
    data: tuple[DatasetSection | GeneratorSection, ...] = ()
    """A list of sources."""
    rehearse: tuple[GeneratorSection, ...] = ()
    """Generators mixed into fine-tuning, and never into validation, so that the model keeps what it knew."""
    ops: tuple[Op, ...] = ()
    """Random changes to each training image, in order."""
    search: Search = field(default_factory=Search)

    def __post_init__(self) -> None:
        if self.task not in TASKS:
            raise ValueError(f"unknown task '{self.task}'. {suggest(self.task, TASKS)}")
        fits = TASKS[self.task].fits
        if self.views.kind not in fits:
            raise ValueError(f"the task '{self.task}' needs views of kind {listed(fits)}, not '{self.views.kind}'.")
        if self.network.kind not in (networks := sorted(fits[self.views.kind])):
            raise ValueError(f"'{self.views.kind}' views need a network of kind {listed(networks)}.")
        if self.init == "backbone" and not isinstance(self.network, Timm | Tower):
            raise ValueError(f"a '{self.network.kind}' network has no backbone to start from. Set 'init: random'.")
        if not TASKS[self.task].by_class and (self.classes or self.train.class_weights != "none"):
            raise ValueError(f"the task '{self.task}' has no classes to choose or to weight.")
        if not TASKS[self.task].by_class and self.train.min_precision:
            raise ValueError(f"'train.min_precision' is for classifiers, and this model's task is '{self.task}'.")
        if self.train.eight_bit and not isinstance(self.network, Reader):
            raise ValueError(f"'train.eight_bit' is for a 'reader' network, not a '{self.network.kind}' one.")
        if isinstance(self.network, Tower):
            self._check_tower()
        elif self.train.head_only:
            raise ValueError(f"'train.head_only' is for a frozen tower, not a '{self.network.kind}' network.")

    @property
    def starting_folder(self) -> Path | None:
        """The model that `init` names, if it names one."""
        return None if self.init in NO_MODEL else locate(self.init)

    def _check_tower(self) -> None:
        if self.init == "random":
            raise ValueError("a tower is never trained, so it cannot start at random. Set 'init: backbone'.")
        given = [f"train.{key}" for key in _NOT_FOR_TOWERS if getattr(self.train, key) != getattr(Train, key)]
        if given := given + (["views.train_size"] if getattr(self.views, "train_size", None) else []):
            raise ValueError(f"'{given[0]}' does not apply to a frozen tower. 'network.pull' sets how much it learns.")

    @classmethod
    def parse(cls, raw: Mapping[str, Any]) -> "Config":
        return build(
            cls,
            raw,
            "",
            views=build_kind(VIEWS, raw.get("views"), "views"),
            network=build_kind(NETWORKS, raw.get("network"), "network"),
            train=build(Train, raw.get("train"), "train"),
            search=build(Search, raw.get("search"), "search"),
            data=tuple(map(_parse_source, as_list(raw.get("data")))),
            rehearse=tuple(map(_parse_generator, as_list(raw.get("rehearse")))),
            ops=tuple(map(parse_op, as_list(raw.get("ops")))),
        )

    def raw(self, folder: Path) -> Raw:
        """Plain data for a file in `folder`, with every path relative to it."""
        config = self
        if self.init not in NO_MODEL and names_a_folder(self.init):
            config = replace(config, init=relative_path(Path(self.init), folder))
        if isinstance(self.network, Timm | Tower) and Path(self.network.backbone).is_dir():
            backbone = relative_path(Path(self.network.backbone), folder)
            config = replace(config, network=replace(self.network, backbone=backbone))
        raw = plain(config, folder)
        for source in (*raw["data"], *raw["rehearse"]):
            if generator := source.pop("generator", None):
                source.update(generate=generator.pop("kind"), **generator)
        return raw

    def recipe(self, folder: Path) -> str:
        """YAML for a file in `folder`, with all that it takes to train this model again."""
        raw = {key: value for key, value in self.raw(folder).items() if key != "search"}
        return yaml.safe_dump(raw, sort_keys=False, default_flow_style=None, allow_unicode=True)


def as_list(value: Any) -> list[Any]:
    """A setting that takes a list also takes one item, or none."""
    if value in (*NOTHING, "none"):
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def _parse_source(raw: Any) -> DatasetSection | GeneratorSection:
    fields = {"path": raw} if isinstance(raw, str | Path) else as_mapping(raw, "data")
    if "generate" in fields:
        return _parse_generator(fields)
    section = build(DatasetSection, fields, "data")
    if "path" not in fields:
        raise ImgmlError("each source under 'data' needs a 'path', or a generator to 'generate' with.")
    return section


def _parse_generator(raw: Any) -> GeneratorSection:
    settings = dict(as_mapping(raw, "rehearse"))
    own = {key: settings.pop(key) for key in ("weight", "rename") if key in settings}
    return build(GeneratorSection, own, "data", generator=make_generator(str(settings.pop("generate", "")), settings))
