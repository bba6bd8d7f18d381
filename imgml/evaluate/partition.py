"""Cuts a dataset into folds: each group whole, and the classes even."""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from imgml.data.splits import assign_splits
from imgml.data.survey import Record, Survey, families
from imgml.data.types import Split
from imgml.errors import ImgmlError
from imgml.tasks import Task

_MOST_STRATA = 100
"""A reader's labels may be a few digits, which are worth spreading evenly, or a different string for each image."""


@dataclass(frozen=True)
class Fold:
    train: list[Record]
    val: list[Record]
    """Early stopping and calibration need images of their own: using `held_out` would flatter its score."""
    held_out: list[Record]


def partition(found: Survey, task: Task, count: int, seed: int, can_score: Callable[[Record], bool]) -> list[Fold]:
    """Each image that can be scored is held out once. The others are only ever trained on."""
    records, groups = found.records, families(found.records)
    samples, hashes = [replace(record.sample, split=None) for record in records], [record.hash for record in records]
    truths = {i: task.truth(record.sample) for i, record in enumerate(records) if can_score(record)}
    may_join = [frozenset[Split]({"val"} if i in truths else ()) for i in range(len(records))]

    def fold(held_out: set[int]) -> Fold:
        # What is grouped with a held-out image stays out of training, even if it is not itself scored.
        others = [members for members in groups if held_out.isdisjoint(members)]
        splits = assign_splits(samples, hashes, others, may_join, task.by_class)
        train, val = (
            [replace(records[i], sample=replace(samples[i], split=own)) for i, own in enumerate(splits) if own == part]
            for part in ("train", "val")
        )
        return Fold(train, val, [records[i] for i in sorted(held_out)])

    return list(map(fold, _parts(truths, groups, count, seed, task.by_class)))


def _parts(
    truths: dict[int, str | None], groups: Sequence[list[int]], count: int, seed: int, by_class: bool
) -> list[set[int]]:
    names = np.random.default_rng(seed).permutation(len(groups))
    group_of = {member: name for name, members in zip(names, groups, strict=True) for member in members}
    chosen, sizes = list(truths), Counter(truths.values())
    if (apart := len({group_of[i] for i in chosen})) < count:
        raise ImgmlError(
            f"{count} folds need as many images or groups that can be scored, and there are {apart:,}. "
            "Images that the starting model has seen, or that a model labelled, do not count."
        )
    is_stratified = max(sizes.values()) >= count and (by_class or len(sizes) <= _MOST_STRATA)
    strata = list(truths.values()) if is_stratified else [""] * len(chosen)
    with warnings.catch_warnings(action="ignore"):  # Of classes with fewer images than there are folds.
        parts = [part for _, part in StratifiedGroupKFold(count).split(chosen, strata, [group_of[i] for i in chosen])]
    if not all(map(len, parts)):
        raise ImgmlError(f"the groups of this data cannot fill {count} folds. Ask for fewer.")
    return [{chosen[position] for position in part} for part in parts]
