"""Train a model, and save it as a model folder."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from time import monotonic
from typing import Any

from imgml.data.decode import DEFAULT_LIMITS, Limits
from imgml.data.types import PathLike
from imgml.fitting import run_folder, training
from imgml.fitting.checkpoint import read_checkpoint
from imgml.fitting.corpus import list_samples
from imgml.fitting.loop import Clock, Progress
from imgml.fitting.team import joined
from imgml.models.config import Config
from imgml.models.folder import CHECKPOINT
from imgml.models.layers import Request
from imgml.models.registry import AMPLE_SECONDS_AN_IMAGE

log = logging.getLogger(__name__)


def train(
    data: PathLike | Sequence[PathLike] | None = None,
    *,
    model: PathLike | None = None,
    config: PathLike | None = None,
    out: PathLike | None = None,
    classes: Sequence[str] | None = None,
    settings: Mapping[str, Any] | Iterable[str] = (),
    time: str | float | None = None,
    seed: int | None = None,
    labels_from_names: bool = False,
    max_unreadable: float | str | None = None,
    resume: bool = False,
    device: str = "auto",
    limits: Limits = DEFAULT_LIMITS,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    started: float | None = None,
) -> Path:
    """Train, and return the model folder.

    Settings come from `model`'s defaults, then the YAML file `config`, then `settings` (by dotted key) and the other
    arguments. `time` bounds the whole call, or all that has happened since `started` (by `time.monotonic`).
    Under torchrun, every process calls this, and they train one model.
    """
    started = monotonic() if started is None else started
    named = {"train.time": time, "train.seed": seed, "train.max_unreadable": max_unreadable, "classes": classes}
    request = Request.of(data, model, config, settings, named, labels_from_names)
    with joined(device) as team, ExitStack() as held:
        own = held.enter_context(run_folder.for_run("train", out, resume, request)) if team.leads else Path()
        # The other processes may be on machines that cannot see the folder, so the leader sends what is in it.
        saved = read_checkpoint(own / CHECKPOINT) if team.leads and (own / CHECKPOINT).exists() else None
        folder, saved = team.leaders((own, saved))
        chosen = request.resumed(saved[0].config, folder) if saved else request.resolve()
        datasets = list_samples(chosen)
        if not saved and _has_ample_time(chosen, datasets):
            chosen = _with_ample_defaults(request, chosen)

        run = training.start(chosen, datasets, limits, device, team)
        clock = Clock(started - (saved[0].seconds if saved else 0), chosen.train.seconds)
        run.work_in(folder, saved, clock)
        outcomes = run.fit(clock, on_progress)
        if team.leads:
            training.save(run, folder, outcomes)
        team.leaders(None)  # The others wait: torchrun kills the leader, saved or not, if one of them ends badly.
    return folder


def _has_ample_time(config: Config, datasets: training.Datasets) -> bool:
    images = sum(sample.split != "test" for _, samples in datasets for sample in samples)
    open_ended = not (config.train.epochs or config.train.steps)
    return images > 0 and open_ended and (config.train.seconds or 0) >= AMPLE_SECONDS_AN_IMAGE * max(images, 2000)


def _with_ample_defaults(request: Request, usual: Config) -> Config:
    """They are those of a larger network, and would not suit one that the user chose."""
    ample = request.resolve(ample=True)
    if ample.network == usual.network or ample.init == "random":
        return usual
    log.info("there is time for a larger backbone, %s", getattr(ample.network, "backbone", ""))
    return ample
