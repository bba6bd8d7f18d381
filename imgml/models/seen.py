"""The images that a model and its ancestors trained or validated on, which must never count as a test."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from imgml.data.duplicates import THUMBNAIL_SIDE, CopyFinder, thumbnail
from imgml.data.survey import Record
from imgml.data.text_files import read_json
from imgml.data.types import Pixels
from imgml.errors import ImgmlError
from imgml.models.folder import RUN, damaged

_HASHES, _THUMBNAILS = "images.json", "thumbnails.safetensors"


@dataclass(frozen=True)
class Seen:
    trained: frozenset[str] = frozenset()
    validated: frozenset[str] = frozenset()
    thumbnails: Pixels = field(default_factory=lambda: np.empty((0, THUMBNAIL_SIDE, THUMBNAIL_SIDE, 3), np.uint8))

    @classmethod
    def read(cls, folder: Path) -> "Seen":
        try:
            hashes = read_json(folder / RUN / _HASHES)
            thumbnails = safetensors.numpy.load_file(folder / RUN / _THUMBNAILS)["thumbnails"]
            return cls(frozenset(hashes["train"]), frozenset(hashes["val"]), thumbnails)
        except (ImgmlError, OSError, KeyError, TypeError, SafetensorError) as error:
            raise damaged(folder / RUN, f"it says which images the model has seen; {error}") from None

    def write(self, folder: Path) -> None:
        hashes = {"train": sorted(self.trained), "val": sorted(self.validated)}
        (folder / RUN / _HASHES).write_text(json.dumps(hashes, indent=0), encoding="utf-8")
        (folder / RUN / _THUMBNAILS).write_bytes(safetensors.numpy.save({"thumbnails": self.thumbnails}))

    def adding(self, records: Iterable[Record]) -> "Seen":
        records = list(records)
        known = self.trained | self.validated
        new = {r.hash: r.thumbnail for r in records if r.thumbnail is not None and r.hash not in known}
        return Seen(
            self.trained | {record.hash for record in records if record.sample.split == "train"},
            self.validated | {record.hash for record in records if record.sample.split == "val"},
            np.concatenate([self.thumbnails, *(small[None] for small in new.values())]),
        )

    def has_hash(self, digest: str | None) -> bool:
        return digest in self.trained or digest in self.validated

    def has_copy_of(self, image: Pixels) -> bool:
        return len(self.thumbnails) > 0 and len(self._finder.copies_of(thumbnail(image))) > 0

    @cached_property
    def _finder(self) -> CopyFinder:
        return CopyFinder(self.thumbnails)
