"""Names a pretrained network that turns images into embeddings."""

import hashlib
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from imgml.errors import ImgmlError

DEFAULT_BACKBONE = "mobilenetv3_large_100.ra_in1k"
DEFAULT_TOWER = "google/siglip-base-patch16-224"
TEMPLATES = ("a photo of a {}.", "this is a picture of {}.", "{}")

_EXPORT_VERSION = 3
"""Raise it when an encoder's export would compute something else."""


class DownloadFailed(ImgmlError):
    """The hub is out of reach, or has no such model."""


@dataclass(frozen=True)
class Encoder:
    name: str
    """On the hub, or a folder."""
    reads_text: bool
    """An image-text model, and not a timm backbone."""
    size: int | None = None
    merge: float = 0.0

    @property
    def key(self) -> str:
        """Changes whenever the embeddings would, so a folder's covers its files."""
        folder = Path(self.name)
        files = sorted(filter(Path.is_file, folder.iterdir())) if folder.is_dir() else []
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        named = replace(self, name=str(folder.resolve()) if files else self.name, merge=float(self.merge))
        return hashlib.sha256(ascii((_EXPORT_VERSION, astuple(named), stamps)).encode()).hexdigest()[:16]
