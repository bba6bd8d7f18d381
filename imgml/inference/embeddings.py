"""Images and texts as vectors of length 1, from a pretrained network. Only the first use imports PyTorch."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from imgml.data.cache import cache_folder
from imgml.data.decode import DEFAULT_LIMITS, Limits, content_hash, decode, read_bytes
from imgml.data.types import Floats, PathLike, Pixels
from imgml.errors import ImgmlError, counted
from imgml.inference.embedding_cache import VectorStore, exported_once
from imgml.inference.runners import OnnxRunner
from imgml.models.encoders import DEFAULT_BACKBONE, DEFAULT_TOWER, TEMPLATES, Encoder
from imgml.tasks.views import Resize

log = logging.getLogger(__name__)


class Embedder:
    """Safe to use from several threads."""

    def __init__(self, encoder: Encoder, limits: Limits = DEFAULT_LIMITS) -> None:
        if encoder.reads_text and not encoder.size:
            from imgml.networks.hub import tower_folder

            encoder = replace(encoder, size=tower_folder(encoder.name)[1])
        self.encoder, self._limits = encoder, limits
        folder = cache_folder() / "encoders" / encoder.key
        self.graph = exported_once(folder, self._export)
        self.runner = OnnxRunner(self.graph)
        self.views = Resize(int(self.runner.metadata["size"]))
        self.scale = float(self.runner.metadata["scale"])
        """What turns the product of an image's embedding and a text's into a logit."""
        self._images = VectorStore(folder / "images.sqlite")
        # A text's embedding does not depend on how images are read.
        self._texts = VectorStore(cache_folder() / "encoders" / Encoder(encoder.name, True).key / "texts.sqlite")

    @classmethod
    def backbone(cls, name: str = DEFAULT_BACKBONE, size: int | None = None, limits: Limits = DEFAULT_LIMITS) -> Self:
        return cls(Encoder(name, reads_text=False, size=size), limits)

    @classmethod
    def tower(cls, name: str = DEFAULT_TOWER, limits: Limits = DEFAULT_LIMITS) -> Self:
        return cls(Encoder(name, reads_text=True), limits)

    def of_image(self, image: Pixels) -> Floats:
        [view] = self.views(image)
        return self.runner(view.pixels[None])[0]

    def of_content(self, digest: str, load: Callable[[], Pixels]) -> Floats:
        """The embedding of the file that has this content hash. `load` is called only if it is not cached."""
        cached = self._images.get(digest)
        return self._images.put(digest, self.of_image(load())) if cached is None else cached

    def of_file(self, path: PathLike) -> Floats:
        data = read_bytes(path, self._limits)
        return self.of_content(content_hash(data), lambda: decode(data, self.views.decode_side, self._limits))

    def of_texts(self, texts: Sequence[str]) -> Floats:
        if not self.encoder.reads_text:
            raise ImgmlError(f"'{self.encoder.name}' knows no words. Use an image-text model: {DEFAULT_TOWER}")
        keys = {text: content_hash(ascii(text).encode()) for text in texts}
        found = {text: vector for text, key in keys.items() if (vector := self._texts.get(key)) is not None}
        if missing := [text for text in keys if text not in found]:
            log.info("reading %s with %s", counted(len(missing), "prompt"), self.encoder.name)
            from imgml.networks.siglip import embed_texts

            for text, vector in zip(missing, embed_texts(self.encoder.name, missing), strict=True):
                found[text] = self._texts.put(keys[text], vector)
        return np.stack([found[text] for text in texts])

    def of_names(self, names: Sequence[str], templates: Sequence[str] = TEMPLATES) -> Floats:
        """For each name, the mean embedding of the `templates` with it in place of `{}`."""
        texts = [template.replace("{}", spoken(name)) for name in names for template in templates]
        sums = self.of_texts(texts).reshape(len(names), len(templates), -1).sum(axis=1)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def _export(self) -> bytes:
        log.info("preparing %s for this machine, once", self.encoder.name)
        from imgml.networks.encoders import export_encoder

        return export_encoder(self.encoder)


def spoken(name: str) -> str:
    """A class's name as a caption would have it: `Passion-Fruit` is `passion fruit`."""
    return " ".join(name.lower().replace("_", " ").replace("-", " ").split())
