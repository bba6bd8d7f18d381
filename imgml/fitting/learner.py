"""A network with its optimisers: takes steps, validates, and packs itself for a checkpoint."""

import ctypes
import math
import sys
import time
from collections.abc import Callable, Sequence

import torch

from imgml.data.survey import Record
from imgml.data.types import Pixels
from imgml.errors import ImgmlError
from imgml.fitting.batches import Batch
from imgml.fitting.checkpoint import Arrays
from imgml.fitting.corpus import Corpus, class_weights
from imgml.fitting.optimisers import make_optimisers
from imgml.fitting.team import Team
from imgml.inference.predictor import Predictor
from imgml.inference.runners import TorchRunner
from imgml.models.config import Config
from imgml.networks.body import Body
from imgml.networks.devices import has_bfloat16
from imgml.networks.losses import LOSSES, LossSettings
from imgml.parallel import cores
from imgml.tasks import Answer, Outcome, Task

_PROBED_IMAGES = 64


class Learner:
    def __init__(
        self, network: Body, config: Config, task: Task, corpus: Corpus, device: torch.device, team: Team
    ) -> None:
        train = config.train
        self.network, self.device = network, device
        self._config, self._task, self._corpus, self._team = config, task, corpus, team
        self.bfloat16 = train.precision == "bfloat16" or (train.precision == "auto" and has_bfloat16(device))
        self._trained = network.for_training(pretrained=config.init != "random")
        for module in (network, self._trained):
            module.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._in_step = team.in_step(self._trained, device)
        self._optimisers = make_optimisers(network, train, self.bfloat16)
        weights = class_weights(config, task, corpus)
        on_device = None if weights is None else torch.from_numpy(weights).to(device)
        self._loss_settings = LossSettings(train.label_smoothing, on_device)
        self._kept: dict[str, torch.Tensor] = {}
        self._trained.train()
        torch.set_num_threads(min(cores(), torch.get_num_threads()))
        _keep_freed_memory()

    def step(self, number: int, batch: Batch, rate_factor: float) -> float:
        # Dropout, too, depends only on the step.
        torch.manual_seed((hash((self._config.train.seed, number)) + self._team.rank) % 2**63)
        images, targets = (torch.from_numpy(array).to(self.device) for array in (batch.images, batch.targets))
        with torch.autocast(self.device.type, torch.bfloat16, self.bfloat16):
            logits = self._in_step(images)
        loss = batch.weight * LOSSES[self._task.loss](logits.float(), targets, self._loss_settings)
        [value] = self._team.means(loss.item())
        if not math.isfinite(value):
            raise ImgmlError(
                f"the loss became NaN at step {number + 1}, so training failed. Lower train.learning_rate."
            )
        loss.backward()
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * rate_factor
            optimiser.step()
            optimiser.zero_grad()
        return value

    def validate(self, most: int | None = None) -> list[Outcome]:
        team = self._team
        team.copy_leaders(self.network.buffers())  # Each process has seen other images, and so has other statistics.
        own = self.outcomes(self._task, self._corpus.val[team.rank : most : team.size], self._corpus.images.get)
        return [outcome for part in team.everyones(own) for outcome in part]

    def outcomes(self, task: Task, records: Sequence[Record], load: Callable[[Record], Pixels]) -> list[Outcome]:
        predictor = Predictor(task, self._config.views, TorchRunner(self._trained, task, self.device, self.bfloat16))
        answers = predictor.answers(records, load)
        outcomes = [Outcome(record.sample, answer) for record, answer in answers if isinstance(answer, Answer)]
        self._trained.train()
        if not all(math.isfinite(outcome.answer.confidence) for outcome in outcomes):
            raise ImgmlError("the network's output became NaN, so training failed. Lower train.learning_rate.")
        return outcomes

    def seconds_to_save(self, validations: int) -> float:
        """A generous guess at that many more validations, exporting, scoring the export and ending the process."""
        began = time.monotonic()
        probed = self.validate(most=_PROBED_IMAGES)
        an_image = (time.monotonic() - began) / max(1, len(probed))
        weights = sum(parameter.numel() for parameter in self.network.parameters())
        passes = validations + (2.5 if self.bfloat16 else 1)  # The export is scored in float32, which is the slower.
        return 2.5 + weights * 2e-7 + len(self._corpus.val) * (passes * an_image + self._corpus.seconds_to_read)

    def keep_weights(self) -> None:
        self._kept = {name: tensor.clone() for name, tensor in self.network.state_dict().items()}

    def restore_kept_weights(self) -> None:
        self.network.load_state_dict(self._kept)

    def pack(self) -> Arrays:
        tensors = {f"network/{name}": tensor for name, tensor in self.network.state_dict().items()}
        tensors |= {f"kept/{name}": tensor for name, tensor in self._kept.items()}
        for which, optimiser in enumerate(self._optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser{which}/{index}/{name}": tensor for name, tensor in state.items()}
        return {name: tensor.cpu().contiguous().numpy() for name, tensor in tensors.items()}

    def unpack(self, arrays: Arrays) -> None:
        def under(prefix: str) -> dict[str, torch.Tensor]:
            chosen = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
            return {name: torch.tensor(array) for name, array in chosen.items()}

        self.network.load_state_dict(under("network/"))
        self._kept = under("kept/")
        for which, optimiser in enumerate(self._optimisers):
            parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
            for key, tensor in under(f"optimiser{which}/").items():
                index, name = key.split("/")
                parameter = parameters[int(index)]
                # The fused optimiser needs its state laid out in memory as the parameter is.
                like = torch.empty_like(parameter).copy_(tensor) if tensor.ndim else tensor.to(self.device)
                optimiser.state[parameter][name] = like
        self._trained.train()


def _keep_freed_memory() -> None:
    """Stop glibc from handing each step's tensors back to the system: faulting them in again costs a quarter more."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        trim_threshold, mmap_threshold = -1, -3
        mallopt(trim_threshold, 2**30)
        mallopt(mmap_threshold, 2**30)
