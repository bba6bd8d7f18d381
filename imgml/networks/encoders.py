"""Builds the networks that turn images into embeddings, and exports them."""

from torch import Tensor, nn
from torch.nn import functional

from imgml.models.encoders import Encoder
from imgml.models.sections import Timm
from imgml.networks.body import Body
from imgml.networks.eight_bit_dense import quantise_dense_layers
from imgml.networks.export import traced
from imgml.networks.graphs import serialised

_BACKBONE_SIZE = 224


class _Features(nn.Module):
    def __init__(self, backbone: Body) -> None:
        super().__init__()
        backbone.head = nn.Identity()  # type: ignore[assignment]
        self.backbone = backbone

    def forward(self, images: Tensor) -> Tensor:
        return functional.normalize(self.backbone(images), dim=-1)


def encoder_network(encoder: Encoder) -> tuple[nn.Module, dict[str, float]]:
    """A network from RGB bytes to embeddings of length 1, with the `size` of its images and its `scale`."""
    if encoder.reads_text:
        from imgml.networks.siglip import ImageTower

        tower = ImageTower(encoder.name, encoder.size, encoder.merge)
        return tower.eval(), {"size": tower.size, "scale": tower.scale}

    from imgml.networks.backbone import Backbone, describe

    size = encoder.size or _BACKBONE_SIZE
    backbone = Backbone(Timm(backbone=encoder.name), describe(encoder.name), size, outputs=1, pretrained=True)
    return _Features(backbone).eval(), {"size": size, "scale": 1}


def export_encoder(encoder: Encoder) -> bytes:
    network, facts = encoder_network(encoder)
    size = int(facts["size"])
    # Opset 20 has GELU as one operator.
    model = traced(network, (size, size), "embeddings", opset=20)
    quantise_dense_layers(model.graph)
    return serialised(model, {name: str(value) for name, value in facts.items()})
