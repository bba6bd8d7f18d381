"""Opens a dataset's images once: which can be read, which are copies, and which split each belongs to."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from imgml.data.decode import DEFAULT_LIMITS, Limits, content_hash, decode, read_bytes
from imgml.data.duplicates import clusters, near_copies, same_value_pairs, thumbnail
from imgml.data.splits import assign_splits
from imgml.data.types import Pixels, Sample, Split
from imgml.errors import UnreadableImage, counted
from imgml.parallel import ordered_map

_HELD_OUT: frozenset[Split] = frozenset({"val", "test"})
_NOWHERE: frozenset[Split] = frozenset()


@dataclass(frozen=True, slots=True)
class Record:
    """A sample whose image has been read."""

    sample: Sample
    hash: str
    size: tuple[int, int]
    thumbnail: Pixels | None
    """None where only an exact copy counts as a copy."""
    origin: int = 0
    """Which of the surveyed datasets it is from."""
    family: int = 0
    """The same for images that must stay on one side of any split: copies, and the members of a named group."""


def families(records: Sequence[Record]) -> list[list[int]]:
    """The positions of the records, by family."""
    members = defaultdict(list)
    for position, record in enumerate(records):
        members[record.family].append(position)
    return list(members.values())


@dataclass
class Survey:
    records: list[Record] = field(default_factory=list)
    unreadable: list[tuple[str, str]] = field(default_factory=list)
    copies: list[list[Record]] = field(default_factory=list)
    unopened_test: int = 0

    def part(self, split: Split) -> list[Record]:
        return [record for record in self.records if record.sample.split == split]

    def summary(self, by_class: bool) -> list[str]:
        train, val = self.part("train"), self.part("val")
        test = len(self.part("test")) + self.unopened_test
        lines = [f"{counted(len(train), 'image')} to train on, {len(val):,} to validate on, {test:,} kept for testing"]
        if by_class and (classes := Counter(record.sample.label for record in train + val).most_common()):
            shown = [f"{label} {count:,}" for label, count in classes]
            shown = shown if len(shown) <= 12 else [*shown[:4], "...", *shown[-4:]]
            lines.append(f"{counted(len(classes), 'class')}, outside the test part: {', '.join(shown)}")
            (largest, most), (smallest, fewest) = classes[0], classes[-1]
            if most >= 3 * fewest:
                lines.append(f"imbalanced: '{largest}' has {most / fewest:.0f} times as many images as '{smallest}'")
        if self.copies:
            extra = sum(len(copies) - 1 for copies in self.copies)
            lines.append(f"{counted(extra, 'duplicate')}, each kept in one split with its original")
        conflicts = [copies for copies in self.copies if len({record.sample.label for record in copies}) > 1]
        for copies in conflicts[:10]:
            by_label = {record.sample.label: record.sample.path for record in copies}
            lines.append(
                "one image, two labels: " + ", ".join(f"{path} is '{label}'" for label, path in by_label.items())
            )
        if len(conflicts) > 10:
            lines.append(f"and {len(conflicts) - 10:,} more images with two labels")
        return lines


def survey(
    datasets: Sequence[Sequence[Sample]],
    *,
    by_class: bool,
    side: int | None = None,
    limits: Limits = DEFAULT_LIMITS,
    keep: Callable[[str, Pixels], None] = lambda digest, image: None,
    keep_in_training: frozenset[str] = frozenset(),
) -> Survey:
    """Read and split datasets that are used together. A test part that one already has is never opened.

    With `by_class`, every class is put in every split, and resized copies count as copies.
    `keep` is given each image, after its hash, as it is decoded.
    """

    def inspect(item: tuple[int, Sample]) -> Record | UnreadableImage:
        origin, sample = item
        try:
            data = read_bytes(sample.path, limits)
            image = decode(data, side, limits)
        except UnreadableImage as error:
            return error.with_traceback(None)
        keep(digest := content_hash(data), image)
        size = image.shape[1], image.shape[0]
        return Record(sample, digest, size, thumbnail(image) if by_class else None, origin)

    opened = [(origin, s) for origin, samples in enumerate(datasets) for s in samples if s.split != "test"]
    found = Survey(unopened_test=sum(map(len, datasets)) - len(opened))
    records = []
    for (_, sample), result in zip(opened, ordered_map(inspect, opened), strict=True):
        if isinstance(result, Record):
            records.append(result)
        else:
            found.unreadable.append((sample.path, str(result)))

    readable, hashes = [record.sample for record in records], [record.hash for record in records]
    pairs = list(same_value_pairs(hashes))
    if thumbnails := [record.thumbnail for record in records if record.thumbnail is not None]:
        near, alike = near_copies(thumbnails, [sample.label for sample in readable])
        pairs += near
        records = [replace(record, thumbnail=None) if i in alike else record for i, record in enumerate(records)]
    found.copies = [[records[i] for i in members] for members in clusters(len(records), pairs) if len(members) > 1]

    # An augmented copy's group is its original's hash.
    groups = clusters(len(records), [*pairs, *same_value_pairs([r.sample.group or r.hash for r in records])])
    missing = [_HELD_OUT - {sample.split for sample in samples} for samples in datasets]
    may_join = [
        _NOWHERE if record.hash in keep_in_training or record.sample.labelled_by == "model" else missing[record.origin]
        for record in records
    ]
    splits = assign_splits(readable, hashes, groups, may_join, by_class)
    family = {member: number for number, members in enumerate(groups) for member in members}
    found.records = [
        replace(record, sample=replace(record.sample, split=splits[index]), family=family[index])
        for index, record in enumerate(records)
        if splits[index]
    ]
    return found
