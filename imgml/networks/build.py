"""Makes the network that a config describes, and reads and writes its weights."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open

from imgml.errors import ImgmlError
from imgml.models import folder as model_folder
from imgml.models import sections
from imgml.models.config import Config
from imgml.models.sections import Perceptron, Timm
from imgml.networks.body import Body
from imgml.networks.plain import Plain
from imgml.networks.text import Locator, Reader
from imgml.tasks import Task


def recipe_for(config: Config) -> dict[str, Any]:
    """What it takes, beyond the config, to build its network. `any_size` says whether that takes any size of view."""
    if not isinstance(config.network, Timm):
        return {"any_size": not isinstance(config.network, Perceptron)}
    if folder := config.starting_folder:
        return read_weights(folder)[1]
    from imgml.networks.backbone import describe

    return describe(config.network.backbone)


def new_network(config: Config, task: Task, recipe: dict[str, Any], pretrained: bool = False) -> Body:
    section, (height, width), outputs = config.network, config.views.shape, len(task.outputs)
    if isinstance(section, sections.Locator):
        return Locator(section, outputs)
    assert height
    if isinstance(section, sections.Reader):
        return Reader(section, height, outputs)
    if isinstance(section, Timm):
        from imgml.networks.backbone import Backbone

        return Backbone(section, recipe, height, outputs, pretrained)
    assert isinstance(section, Perceptron) and width
    return Plain(section, height, width, outputs)


def starting_network(config: Config, task: Task, recipe: dict[str, Any]) -> Body:
    """A network with the weights that `config.init` names. Outputs that the earlier model had keep their weights."""
    network = new_network(config, task, recipe, pretrained=config.init == "backbone")
    if not (folder := config.starting_folder):
        return network
    earlier, (weights, _) = model_folder.read_manifest(folder).task.outputs, read_weights(folder)
    try:
        for name, fresh in network.head.state_dict(prefix="head.").items():
            for row, output in enumerate(task.outputs):
                if output in earlier:
                    fresh[row] = weights[name][earlier.index(output)]
            weights[name] = fresh
        network.load_state_dict(weights)
    except (RuntimeError, KeyError):
        raise ImgmlError(
            f"the weights of '{config.init}' do not fit this network and these views. "
            "Keep that model's settings, or start afresh with --set init=random"
        ) from None
    return network


def saved_network(folder: Path, config: Config, task: Task) -> Body:
    weights, recipe = read_weights(folder)
    if isinstance(section := config.network, sections.Tower):
        from imgml.networks.siglip import HeadedTower, ImageTower

        return HeadedTower(ImageTower(section.backbone, config.views.shape[0], section.merge), weights).eval()
    network = new_network(config, task, recipe)
    network.load_state_dict(weights)
    return network.eval()


def write_weights(network: Body, file: Path, half: bool) -> None:
    weights = {
        name: (tensor.half() if half and tensor.ndim > 1 and tensor.numel() > 3 else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    file.write_bytes(safetensors.torch.save(weights, {"recipe": json.dumps(network.recipe)}))


def read_weights(folder: Path) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    file = folder / model_folder.WEIGHTS
    try:
        with safe_open(file, "pt") as saved:
            names = saved.keys()
            return {name: saved.get_tensor(name) for name in names}, json.loads(saved.metadata()["recipe"])
    except (OSError, SafetensorError, KeyError, TypeError) as error:
        raise model_folder.damaged(file, error) from None
