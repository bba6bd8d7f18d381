"""The head that a zero-shot model starts from: rows read from its classes' names, or kept from an earlier model."""

import logging
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from imgml.data.types import Floats
from imgml.errors import ImgmlError, listed
from imgml.fitting.head import Head
from imgml.inference.embeddings import Embedder, spoken
from imgml.models import folder as model_folder
from imgml.models.layers import read_config
from imgml.models.sections import NETWORKS, Tower
from imgml.settings import build_kind

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Earlier:
    """A zero-shot model to go on from."""

    labels: tuple[str, ...]
    calibration: dict[str, float]
    head: Head
    section: Tower

    @classmethod
    def read(cls, folder: Path) -> "Earlier":
        task = model_folder.read_manifest(folder).task
        section = build_kind(NETWORKS, read_config(folder / model_folder.CONFIG).get("network"), "network")
        if not isinstance(section, Tower):
            raise ImgmlError(f"'{folder}' is not a zero-shot model. To start from the names: --set init=backbone")
        try:
            saved = safetensors.numpy.load_file(file := folder / model_folder.WEIGHTS)
            head = Head(saved["head.weight"].astype(np.float32), saved["head.bias"], saved["owners"])
        except (OSError, SafetensorError, KeyError) as error:
            raise model_folder.damaged(file, error) from None
        return cls(task.labels, task.calibration, head, section)

    def rows_of(self, label: str, section: Tower) -> tuple[Floats, Floats] | None:
        """The weights and biases that a class keeps, unless it is new or `section` describes it anew."""
        same = [own for own in self.labels if own == label] or [o for o in self.labels if spoken(o) == spoken(label)]
        if not same or section.prompts.get(label) not in (None, self.section.prompts.get(same[0])):
            return None
        rows, before = self.head.owners == self.labels.index(same[0]), self.section.odds.get(same[0], 1)
        return self.head.weights[rows], self.head.bias[rows] + math.log(section.odds.get(label, before) / before)


def class_names(
    chosen: Sequence[str] | None, section: Tower, earlier: Earlier | None, in_data: Collection[str]
) -> set[str]:
    """Those `chosen`, or else all that are known. Data that says `Banana` respells the earlier model's `banana`."""
    known = {*section.prompts, *(earlier.labels if earlier else ())}
    respelt = {spoken(label) for label in in_data if label not in known}
    names = set(chosen or {*in_data, *(label for label in known if spoken(label) not in respelt)})
    if len(names) < 2:
        raise ImgmlError(
            f"a classifier needs two classes or more{f', not only {listed(names)}' if names else ''}. "
            "Name them with --classes cat,dog, or pass --data."
        )
    described = {*section.prompts, *section.odds} - names - set(earlier.labels if earlier else ())
    if unused := sorted(described):
        raise ImgmlError(
            f"network.prompts or network.odds names {listed(unused)}, but the classes are {listed(names)}."
        )
    return names


def starting_head(labels: Sequence[str], section: Tower, earlier: Earlier | None, embedder: Embedder) -> Head:
    rows = {label: kept for label in labels if earlier and (kept := earlier.rows_of(label, section))}
    phrases = {label: section.prompts.get(label, (label,)) for label in labels if label not in rows}
    if phrases:
        embeddings = iter(embedder.of_names([one for own in phrases.values() for one in own], section.templates))
        for label, own in phrases.items():
            weights = embedder.scale * np.stack([next(embeddings) for _ in own])
            rows[label] = weights, np.full(len(own), math.log(section.odds.get(label, 1)), np.float32)
    weights, bias = (np.concatenate(parts) for parts in zip(*(rows[label] for label in labels), strict=True))
    return Head(weights, bias, np.repeat(np.arange(len(labels)), [len(rows[label][1]) for label in labels]))
