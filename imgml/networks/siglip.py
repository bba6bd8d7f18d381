"""The two towers of a SigLIP model, which put an image and a text that describes it close together."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from imgml.data.types import Floats
from imgml.errors import ImgmlError
from imgml.networks.body import Body
from imgml.networks.devices import has_bfloat16
from imgml.networks.hub import tower_folder

_TEXTS_A_BATCH = 16


class ImageTower(Body):
    """Images to embeddings of length 1.

    Two layers each merge the share `merge` of the patches with their likes (Bolya and others, "Token Merging", 2023).
    They lie either side of the middle: merging earlier, or in neighbouring layers, harms the embedding far more.
    """

    def __init__(self, name: str, size: int | None, merge: float) -> None:
        super().__init__(std=(0.5,) * 3)
        folder, self._native_size = tower_folder(name)
        model = _load(folder)
        self.vision, self.scale = model.vision_model, float(model.logit_scale.detach().exp())
        patch = model.config.vision_config.patch_size
        self.size: int = size or self._native_size
        if self.size % patch:
            raise ImgmlError(f"views.size must be a multiple of {patch} for '{name}', not {self.size}.")
        self._patches = (self.size // patch) ** 2
        middle = len(self.vision.encoder.layers) // 2
        self._merged_at = dict.fromkeys((middle - 1, middle + 1), merge)

    def logits(self, pixels: Tensor) -> Tensor:
        tokens = self.vision.embeddings(pixels, interpolate_pos_encoding=self.size != self._native_size)
        patches = torch.ones_like(tokens[..., :1])  # How many each token stands for.
        left = self._patches
        for depth, layer in enumerate(self.vision.encoder.layers):
            attended, keys = _attend(layer.self_attn, layer.layer_norm1(tokens), patches)
            tokens = tokens + attended
            if count := int(left * self._merged_at.get(depth, 0)):
                tokens, patches = _merge_alike(tokens, patches, keys, count)
                left -= count
            tokens = tokens + layer.mlp(layer.layer_norm2(tokens))
        return functional.normalize(self._pool(self.vision.post_layernorm(tokens), patches), dim=-1)

    def _pool(self, tokens: Tensor, patches: Tensor) -> Tensor:
        head = self.vision.head
        probe = head.probe.expand(tokens.shape[0], -1, -1)
        pooled = head.attention(probe, tokens, tokens, key_padding_mask=patches[..., 0].log())[0]
        return (pooled + head.mlp(head.layernorm(pooled)))[:, 0]


class HeadedTower(Body):
    """A zero-shot model in PyTorch, for a GPU. Each row of the head adds its share to its owner's."""

    owners: Tensor

    def __init__(self, tower: ImageTower, saved: dict[str, Tensor]) -> None:
        super().__init__(std=(0.5,) * 3)
        rows, width = saved["head.weight"].shape
        self.tower, self.head = tower, torch.nn.Linear(width, rows)
        self.head.load_state_dict({"weight": saved["head.weight"], "bias": saved["head.bias"]})
        self.register_buffer("owners", functional.one_hot(saved["owners"].long()).float())

    def logits(self, pixels: Tensor) -> Tensor:
        return (self.head(self.tower.logits(pixels)).softmax(-1) @ self.owners).log()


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
    folder, _ = tower_folder(name)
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


def _load(folder: Path) -> Any:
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
