"""Train a model, and save it as a model folder."""

import logging
import os
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any

from imgml.data.decode import DEFAULT_LIMITS, Limits
from imgml.errors import ImgmlError, counted
from imgml.fitting import run_folder
from imgml.fitting.checkpoint import State, read_checkpoint
from imgml.fitting.corpus import gather, list_samples
from imgml.fitting.loop import Clock, Fit, Progress
from imgml.models import layers
from imgml.models.config import Config, Raw, as_list
from imgml.models.folder import CHECKPOINT, read_manifest
from imgml.models.registry import AMPLE_SECONDS_AN_IMAGE, locate
from imgml.models.sections import Tower
from imgml.models.seen import Seen
from imgml.tasks import TASKS

log = logging.getLogger(__name__)
PathLike = str | os.PathLike[str]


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
    """
    started = monotonic() if started is None else started
    named: Raw = {"train.time": time, "train.seed": seed, "train.max_unreadable": max_unreadable, "classes": classes}
    named["data"] = [{"path": os.fspath(path)} for path in as_list(data)] or None
    named["model"] = model if isinstance(model, str | None) else os.path.join(".", model)
    flags = layers.overrides(settings, {key: value for key, value in named.items() if value is not None})
    request = layers.Request(Path(config) if config else None, flags, labels_from_names)

    if resume:
        folder = Path(out) if out else run_folder.newest_unfinished_run()
    else:
        folder = Path(out) if out else run_folder.new_run_folder(request.resolve().model)
    with run_folder.claimed(folder, resume):
        try:
            _run(request, folder, device, limits, on_progress, started)
        except KeyboardInterrupt:
            if (folder / CHECKPOINT).exists():
                log.warning("interrupted. To go on: imgml train --resume --out %s", shlex.quote(str(folder)))
            raise
    return folder


def _run(
    request: layers.Request,
    folder: Path,
    device: str,
    limits: Limits,
    on_progress: Callable[[Progress], None],
    started: float,
) -> None:
    state, arrays = read_checkpoint(folder / CHECKPOINT) if (folder / CHECKPOINT).exists() else (None, {})
    if state:
        config = _resumed_config(request, state.config, folder)
        datasets = list_samples(config)
    else:
        config = request.resolve()
        datasets = list_samples(config)
        images = sum(sample.split != "test" for _, samples in datasets for sample in samples)
        if (config.train.seconds or 0) >= AMPLE_SECONDS_AN_IMAGE * max(images, 2000) and images:
            config = request.resolve(ample=True)

    if isinstance(config.network, Tower):
        from imgml.fitting.zero_shot import ZeroShot

        if device not in ("auto", "cpu"):
            raise ImgmlError(f"a zero-shot head is fitted on the CPU, not on '{device}'. Leave out --device.")
        model = ZeroShot.start(config, datasets, limits)
        score = model.save(folder, model.fit(Clock(started, config.train.seconds), on_progress))
        if config.data:
            _report(score, len(model.corpus.val))
        return

    earlier_folder = None if config.init in ("random", "backbone") else locate(config.init)
    earlier = Seen.read(earlier_folder) if earlier_folder else Seen()
    corpus = gather(config, datasets, earlier, limits)
    inherited = read_manifest(earlier_folder).task.labels if earlier_folder else ()
    task = TASKS[config.task].for_labels(corpus.labels, inherited)
    if state and state.data_digest != corpus.digest:
        raise ImgmlError(f"the data has changed since the run in '{folder}' began. Train afresh, with another --out.")

    import torch

    from imgml.fitting.learner import Learner
    from imgml.fitting.saving import save_model
    from imgml.networks.build import recipe_for, starting_network
    from imgml.networks.devices import pick_device

    where, recipe = pick_device(device), recipe_for(config)
    config = replace(
        config, views=config.views.fitted([record.size for record in corpus.train or corpus.val], recipe["any_size"])
    )
    for record in corpus.train:
        task.check(record.sample, record.size, config.views)
    torch.manual_seed(config.train.seed)
    learner = Learner(starting_network(config, task, recipe), config, task, corpus, where)
    if state:
        learner.unpack(arrays)
        log.info("resuming at step %s", state.step)
    state = state or State(config.raw(folder), corpus.digest)
    log.info("training on %s in %s", where, "bfloat16" if learner.bfloat16 else "float32")

    clock = Clock(started - state.seconds, config.train.seconds)
    if clock.budget:
        clock.reserve = learner.seconds_to_save()
        if clock.left <= 0 and not state.step:
            raise ImgmlError(f"loading and saving alone take {clock.spent + clock.reserve:.0f}s. Give more --time.")
    outcomes = Fit(learner, config, task, corpus, state, clock, folder / CHECKPOINT, on_progress).run()
    if config.train.patience and state.stale >= config.train.patience:
        log.info("stopped early: no gain in %s", counted(state.stale, "validation"))

    score = save_model(folder, learner.network, config, task.calibrated(outcomes), corpus, state, earlier)
    _report(score, len(corpus.val))


def _report(score: float | None, validated: int) -> None:
    if score is None:
        log.warning("there were too few images to validate on, so the model is unscored and uncalibrated")
    else:
        log.info("the saved model gets %.1f%% of %s right", 100 * score, counted(validated, "validation image"))


def _resumed_config(request: layers.Request, saved: Raw, folder: Path) -> Config:
    """The run's own config. Settings given again must agree with it."""
    raw = layers.rebased(saved, folder)
    config = Config.parse(raw)
    asked = request.resolve(over=raw).raw(folder)
    if changed := [key for key, value in config.raw(folder).items() if asked[key] != value]:
        raise ImgmlError(f"the run in '{folder}' began with other settings for '{changed[0]}'. Give --resume alone.")
    return config
