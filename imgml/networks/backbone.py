"""A timm backbone under a new head."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from imgml.errors import ImgmlError, suggest
from imgml.models.sections import Timm
from imgml.networks.body import Body
from imgml.networks.folding import fold_batch_norms, sharing_weights
from imgml.networks.hub import WEIGHTS, fetch
from imgml.privacy import no_telemetry

with no_telemetry():
    import timm

_POOLED = ":pooled"
"""After a MobileNet's name, it leaves out the wide layer that follows pooling: a third of its weights."""


class Backbone(Body):
    def __init__(self, section: Timm, recipe: dict[str, Any], size: int, outputs: int, pretrained: bool) -> None:
        arguments = {**recipe["arguments"], **({} if recipe["any_size"] else {"img_size": size})}
        file = _weights_file(section.backbone) if pretrained else ""
        if pretrained:
            arguments["pretrained_cfg_overlay"] = {"file": file, "custom_load": False}
        try:
            features: Any = timm.create_model(recipe["name"], pretrained=pretrained, num_classes=0, **arguments)
        except SafetensorError as error:
            raise ImgmlError(f"{Path(file).resolve()} is damaged ({error}). Delete it, and get it again.") from None
        width = getattr(features, "head_hidden_size", None) or features.num_features
        if section.backbone.endswith(_POOLED):
            if not isinstance(features, timm.models.MobileNetV3):
                raise ImgmlError(f"'{section.backbone}': only a MobileNet has a layer for '{_POOLED}' to leave out.")
            features.conv_head = features.norm_head = features.act2 = nn.Identity()
            width = features.num_features
        super().__init__(recipe["mean"], recipe["std"])
        self.recipe, self.freeze = recipe, section.freeze
        self.features = features
        self.dropout = nn.Dropout(section.dropout)
        self.head = nn.Linear(width, outputs)
        # From zero, the head sends no noise back into the pretrained features.
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        self._size = size

    def logits(self, pixels: Tensor) -> Tensor:
        return self.head(self.dropout(self.features(pixels)))

    def for_training(self, pretrained: bool) -> Body:
        if not pretrained:
            return self
        if self.freeze:
            blocks = timm.models.group_parameters(self.features, self.features.group_matcher(), return_values=True)
            for depth in sorted(blocks)[: round(self.freeze * len(blocks))]:
                for parameter in blocks[depth]:
                    parameter.requires_grad_(False)
            for module in self.features.modules():
                # Depthwise filters are few and general, and on a CPU their gradients cost more than all the rest.
                if isinstance(module, nn.Conv2d) and 1 < module.groups == module.in_channels:
                    module.requires_grad_(False)
        twin = sharing_weights(self)
        twin.features = fold_batch_norms(twin.features, torch.randn(1, 3, self._size, self._size))
        return twin


def describe(backbone: str) -> dict[str, Any]:
    """All that it takes to build a backbone again without its folder or the hub."""
    if Path(backbone).is_dir():
        try:
            saved = json.loads((Path(backbone) / "config.json").read_bytes())
            name, arguments, settings = saved["architecture"], saved.get("model_args", {}), saved.get("pretrained_cfg")
        except (OSError, ValueError, KeyError):
            raise ImgmlError(f"'{backbone}' is not a timm model folder: it needs timm's config.json.") from None
    else:
        name, arguments, settings = _timm_name(backbone), {}, None
    known = timm.list_pretrained()
    if not timm.is_model(name) or ("." in name and name not in known):
        advice = suggest(name, known if "." in name else timm.list_models())
        raise ImgmlError(f"the backbone '{backbone}' is neither a timm model nor a folder. {advice}")
    defaults = timm.models.get_pretrained_cfg(name)
    settings = {**(defaults.to_dict() if defaults else {}), **(settings or {})}
    return {
        "name": name,
        "arguments": arguments,
        "mean": settings.get("mean", (0.5,) * 3),
        "std": settings.get("std", (0.25,) * 3),
        "any_size": not settings.get("fixed_input_size"),
    }


def _timm_name(backbone: str) -> str:
    return backbone.removeprefix("timm/").removesuffix(_POOLED)


def _weights_file(backbone: str) -> str:
    if Path(backbone).is_dir():
        if not (file := Path(backbone) / WEIGHTS).exists():
            raise ImgmlError(f"the backbone folder '{backbone}' has no {WEIGHTS}.")
        return str(file)
    settings = timm.models.get_pretrained_cfg(_timm_name(backbone))
    if not (repository := settings and settings.hf_hub_id):
        raise ImgmlError(
            f"timm has no pretrained weights for '{backbone}'. To train it from nothing: --set init=random"
        )
    advice = (
        f"Try again with a connection, or copy config.json and {WEIGHTS} of {repository} into a folder and pass "
        "--set network.backbone=FOLDER. To train without pretrained weights: --set init=random"
    )
    return str(fetch(repository, advice) / WEIGHTS)
