"""The two towers of a SigLIP model, which put an image and a text that describes it close together."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from imgml.data.text_files import read_json
from imgml.data.types import Floats
from imgml.errors import ImgmlError
from imgml.networks.body import Body
from imgml.networks.devices import has_bfloat16
from imgml.networks.hub import fetch

_NEEDED = ("config.json", "tokenizer_config.json", "tokenizer.json")
_TEXTS_A_BATCH = 16


class ImageTower(Body):
    """Images to embeddings of length 1.

    Each layer merges its most alike patches, until the share `merge` of them is gone (Bolya and others, "Token
    Merging", 2023). A photo repeats itself so much that this saves much time and costs little.
    """

    def __init__(self, name: str, size: int | None, merge: float) -> None:
        super().__init__(std=(0.5,) * 3)
        model = _load(_folder(name))
        self.vision, self.scale = model.vision_model, float(model.logit_scale.detach().exp())
        self._native_size, patch = model.config.vision_config.image_size, model.config.vision_config.patch_size
        self.size: int = size or self._native_size
        if self.size % patch:
            raise ImgmlError(f"views.size must be a multiple of {patch} for '{name}', not {self.size}.")
        self._patches = (self.size // patch) ** 2
        self._merged_a_layer = round(merge * self._patches / len(self.vision.encoder.layers))

    def logits(self, pixels: Tensor) -> Tensor:
        tokens = self.vision.embeddings(pixels, interpolate_pos_encoding=self.size != self._native_size)
        patches = torch.ones_like(tokens[..., :1])  # How many each token stands for.
        left = self._patches
        for layer in self.vision.encoder.layers:
            attended, keys = _attend(layer.self_attn, layer.layer_norm1(tokens), patches)
            tokens = tokens + attended
            if count := min(self._merged_a_layer, left // 2):
                tokens, patches = _merge_alike(tokens, patches, keys, count)
                left -= count
            tokens = tokens + layer.mlp(layer.layer_norm2(tokens))
        return functional.normalize(self._pool(self.vision.post_layernorm(tokens), patches), dim=-1)

    def _pool(self, tokens: Tensor, patches: Tensor) -> Tensor:
        head = self.vision.head
        probe = head.probe.expand(tokens.shape[0], -1, -1)
        pooled = head.attention(probe, tokens, tokens, key_padding_mask=patches[..., 0].log())[0]
        return (pooled + head.mlp(head.layernorm(pooled)))[:, 0]


def _attend(attention: Any, tokens: Tensor, patches: Tensor) -> tuple[Tensor, Tensor]:
    """Self-attention in which a token counts for all its patches, and the keys that it used."""
    queries, keys, values = (
        project(tokens).reshape(tokens.shape[0], -1, attention.num_heads, attention.head_dim).transpose(1, 2)
        for project in (attention.q_proj, attention.k_proj, attention.v_proj)
    )
    scores = (queries * attention.scale) @ keys.transpose(2, 3) + patches.log().transpose(1, 2)[:, None]
    return attention.out_proj((scores.softmax(-1) @ values).transpose(1, 2).flatten(2)), keys.mean(1)


def _merge_alike(tokens: Tensor, patches: Tensor, keys: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Average `count` of the even tokens into the odd ones that they are most like."""
    keys = functional.normalize(keys, dim=-1)
    likeness, partners = (keys[:, ::2] @ keys[:, 1::2].transpose(1, 2)).max(-1)
    order = likeness.argsort(dim=-1, descending=True)
    sums = torch.cat([tokens * patches, patches], -1)
    even, odd = sums[:, ::2].gather(1, order[..., None].expand(-1, -1, sums.shape[-1])), sums[:, 1::2]
    places = torch.arange(odd.shape[1], device=odd.device)
    joins = places[:, None] == partners.gather(1, order[:, :count])[:, None]
    sums = torch.cat([even[:, count:], odd + joins.to(sums.dtype) @ even[:, :count]], 1)
    return sums[..., :-1] / sums[..., -1:], sums[..., -1:]


def embed_texts(name: str, texts: Sequence[str]) -> Iterator[Floats]:
    """An embedding of length 1 for each text."""
    folder = _folder(name)
    tower = _load(folder).text_model
    with _loading(folder) as transformers:
        tokenise = transformers.AutoTokenizer.from_pretrained(folder)
    length = tower.config.max_position_embeddings  # It was trained on texts padded to this, with no mask.
    for start in range(0, len(texts), _TEXTS_A_BATCH):
        batch = [text.lower() for text in texts[start : start + _TEXTS_A_BATCH]]
        ids = tokenise(batch, padding="max_length", max_length=length, truncation=True, return_tensors="pt").input_ids
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, has_bfloat16(torch.device("cpu"))):
            embeddings = tower(input_ids=ids).pooler_output
        yield from functional.normalize(embeddings.float(), dim=-1).numpy()


def _folder(name: str) -> Path:
    return Path(name) if Path(name).is_dir() else fetch(name, _NEEDED)


def _load(folder: Path) -> Any:
    settings = read_json(folder / "config.json")
    if not isinstance(settings, dict) or settings.get("model_type") != "siglip":
        raise ImgmlError(f"'{folder}' is not a SigLIP model. Choose one such as google/siglip-base-patch16-224.")
    with _loading(folder) as transformers:
        model, found = transformers.SiglipModel.from_pretrained(folder, use_safetensors=True, output_loading_info=True)
        if missing := found["missing_keys"]:
            raise ValueError(f"it has no weights for {min(missing)}")
    return model.float().eval()


@contextmanager
def _loading(folder: Path) -> Iterator[Any]:
    """The transformers library, with its bars and notes held back and its errors made plain."""
    import transformers

    notes = transformers.logging
    verbosity, bars = notes.get_verbosity(), notes.is_progress_bar_enabled()
    notes.set_verbosity_error()
    notes.disable_progress_bar()
    try:
        yield transformers
    except Exception as error:  # It raises whatever its parsers do.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ImgmlError(f"cannot load the model in '{folder}' ({cause}). Delete it, and download it again.") from None
    finally:
        notes.set_verbosity(verbosity)
        if bars:
            notes.enable_progress_bar()
