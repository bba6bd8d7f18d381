"""Chooses the missing validation and test parts by content, so that adding images rarely moves one."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from imgml.data.types import Sample, Split

HELD_OUT_SHARE = 0.1
_BY_NEED: tuple[Split, ...] = ("train", "val", "test")


@dataclass
class _Group:
    members: list[int]
    classes: set[str | None]
    draw: float
    split: Split
    allowed: frozenset[Split]


def assign_splits(
    samples: Sequence[Sample],
    hashes: Sequence[str],
    groups: Sequence[list[int]],
    may_join: Sequence[frozenset[Split]],
    by_class: bool = True,
) -> list[Split | None]:
    """The split of each sample, or None for a model's label in a held-out group, which has no honest use.

    `groups` partitions the samples into those that must stay together. `may_join` names, for each sample, the
    held-out parts that it may be moved to.
    """

    def place(members: list[int]) -> _Group:
        # A named group is drawn by its name, so that it stays put as it grows.
        key = min(filter(None, (samples[i].group for i in members)), default=None) or min(hashes[i] for i in members)
        draw = int.from_bytes(hashlib.sha256(key.encode(errors="replace")).digest()[:8]) / 2**64
        classes = {samples[i].label if by_class else None for i in members}
        given = {samples[i].split for i in members}
        for split in _BY_NEED[:0:-1]:
            if split in given:
                return _Group(members, classes, draw, split, frozenset())
        allowed = frozenset.intersection(*(may_join[i] for i in members)) | {"train"}
        drawn: Split = "test" if draw < HELD_OUT_SHARE else "val" if draw < 2 * HELD_OUT_SHARE else "train"
        return _Group(members, classes, draw, drawn if drawn in allowed else "train", allowed)  # type: ignore[arg-type]

    placed = [place(members) for members in groups]
    _top_up(placed)
    splits: list[Split | None] = [None] * len(samples)
    for group in placed:
        for index in group.members:
            if group.split == "train" or samples[index].labelled_by != "model":
                splits[index] = group.split
    return splits


def _top_up(groups: list[_Group]) -> None:
    """Give each class a group in training, then validation, then test, while it has one to spare."""
    counts = Counter((label, group.split) for group in groups for label in group.classes)
    by_label: defaultdict[str | None, list[_Group]] = defaultdict(list)
    for group in sorted(groups, key=lambda group: group.draw):
        for label in group.classes:
            by_label[label].append(group)

    def can_spare(group: _Group, split: Split) -> bool:
        return split in group.allowed and all(counts[label, group.split] > 1 for label in group.classes)

    for rank, split in enumerate(_BY_NEED):
        for label in sorted(by_label, key=str):
            if counts[label, split]:
                continue
            spare = [group for group in by_label[label] if can_spare(group, split)]
            less_needed = [g for g in by_label[label] if split in g.allowed and g.split in _BY_NEED[rank + 1 :]]
            if group := next(iter(spare + less_needed), None):  # type: ignore[assignment]
                counts.subtract((other, group.split) for other in group.classes)
                counts.update((other, split) for other in group.classes)
                group.split = split
