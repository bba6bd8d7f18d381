"""Search for better settings with Optuna, and save the best model as a model folder."""

import logging
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from time import monotonic
from typing import Any

import optuna

from imgml.data.decode import DEFAULT_LIMITS, Limits
from imgml.data.text_files import write_json_lines
from imgml.data.types import PathLike
from imgml.data.whole_files import write_whole
from imgml.errors import ImgmlError, counted, listed
from imgml.fitting import run_folder, training
from imgml.fitting.corpus import list_samples
from imgml.fitting.loop import Clock
from imgml.fitting.team import refuse_torchrun
from imgml.models.config import Config
from imgml.models.layers import Request
from imgml.tune.notes import Notes, definition
from imgml.tune.objective import Objective
from imgml.tune.plan import Plan
from imgml.tune.report import write_report
from imgml.tune.runner import BEST_WEIGHTS, Runner
from imgml.tune.search import Search, Standing
from imgml.tune.space import Space, settled
from imgml.tune.storage import Storage
from imgml.tune.study import Study
from imgml.tune.trials import Trial, conclusion, winner

log = logging.getLogger(__name__)

BEST, REPORT, TRIALS, STUDY = "best.yaml", "report.html", "trials.jsonl", "study.db"
_SECONDS_TO_REPORT = 2.0


def tune(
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
    trials: int | None = None,
    metric: str | None = None,
    method: str | None = None,
    storage: str | None = None,
    study: str | None = None,
    device: str = "auto",
    limits: Limits = DEFAULT_LIMITS,
    on_progress: Callable[[Standing], None] = lambda standing: None,
    started: float | None = None,
) -> Path:
    """Take all that `train` takes, try other settings too, and return the folder of the best model.

    Calls with the same `storage`, a database's URL, share the trials of one study, from any machines.
    """
    started = monotonic() if started is None else started
    refuse_torchrun("tune", "Start a worker for each device, all with the same --storage.")
    if study is not None and storage is None:
        raise ImgmlError("--study names one of the studies in a --storage, so it needs that too.")
    shared = None if storage is None else Storage.at(storage)
    named = {"train.time": time, "train.seed": seed, "train.max_unreadable": max_unreadable, "classes": classes}
    named |= {"search.trials": trials, "search.metric": metric, "search.method": method}
    request = Request.of(data, model, config, settings, named, labels_from_names)
    optuna.logging.set_verbosity(optuna.logging.ERROR)

    with run_folder.for_run("tune", out, resume, request) as folder:
        earlier = Notes.read(folder)
        if earlier and (earlier.shared != bool(shared) or study not in (None, earlier.study)):
            way_out = "Give the same --storage again" if earlier.shared else "Leave out --storage"
            raise ImgmlError(f"the search in '{folder}' began in another study. {way_out}.")
        plan = Plan(Space.of(_resumed(request, earlier, folder) if earlier else settled(request.resolve(), request)))
        runner = _prepare(plan, folder, device, limits, started - (earlier.seconds if earlier else 0))
        untuned, digest = plan.space.untuned, runner.base.corpus.digest
        if earlier and earlier.data_digest != digest:
            raise ImgmlError(f"the data has changed since the search in '{folder}' began. Choose another --out.")
        notes = earlier or Notes({}, digest, study or f"{untuned.model}-{digest[:8]}", shared=bool(shared))
        notes.config = untuned.raw(folder)
        done = _search(plan, runner, notes, shared or Storage.embedded(folder / STUDY), on_progress)
        _save(runner, done)
    return folder


def _resumed(request: Request, notes: Notes, folder: Path) -> Config:
    """Only the number of trials may change."""
    asked = request.resumed(notes.config, folder, may_change=["search"])
    saved = Request(None, {}).resumed(notes.config, folder)
    if request.gives("search.space"):
        asked = settled(asked, request)
    if replace(asked.search, trials=None) != replace(saved.search, trials=None):
        raise ImgmlError(f"the run in '{folder}' began with other settings for 'search'. Give --resume alone.")
    return asked


def _prepare(plan: Plan, folder: Path, device: str, limits: Limits, started: float) -> Runner:
    """Decode the images, and find what would be wrong with every trial before the first."""
    config = plan.space.untuned
    if not config.data:
        raise ImgmlError("trials are compared on images, and there are none. Pass --data, or a --config with 'data'.")
    trials = plan.trials
    base = training.start(config, list_samples(config), limits, device)
    objective = Objective.of(config.search.metric, base.task, [record.sample for record in base.corpus.val])
    keys = listed(plan.space.dimensions, most=12)
    log.info("searching %s for %s", keys, counted(trials, "trial") if trials else "as long as --time allows")
    clock = Clock(started, config.train.seconds)
    if clock.budget:
        clock.reserve = base.seconds_to_save() + _SECONDS_TO_REPORT
    return Runner(base, plan.space, objective, clock, folder)


def _search(
    plan: Plan, runner: Runner, notes: Notes, storage: Storage, on_progress: Callable[[Standing], None]
) -> list[Trial]:
    def show(standing: Standing) -> None:
        notes.count_time(runner.folder, runner.clock)
        on_progress(standing)

    agreed = definition(plan.space.untuned, notes.data_digest)
    if not storage.shared:
        notes.write(runner.folder)  # A folder with a database in it, and no notes, could not be resumed.
    with storage.opened() as database:
        study = Study(database, notes.study, agreed, runner.objective.sign, storage.shared)
        notes.write(runner.folder)
        if (so_far := len(study.trials())) or storage.shared:
            log.info("the study '%s' in %s has %s so far", notes.study, storage, counted(so_far, "trial"))
        return Search(study, plan, runner, show).run()


def _save(runner: Runner, trials: Sequence[Trial]) -> None:
    folder, best = runner.folder, winner(trials, runner.objective)
    model = runner.model_of(best)
    outcomes = model.fit(Clock(monotonic()), lambda progress: None)
    write_whole(folder / BEST, [runner.config_of(best).recipe(folder)])
    rows = ({key: value for key, value in asdict(trial).items() if key != "jackknife"} for trial in trials)
    write_json_lines(folder / TRIALS, rows)
    write_report(folder / REPORT, folder.resolve().name, trials, runner.space, runner.objective)
    training.save(model, folder, outcomes)
    (folder / BEST_WEIGHTS).unlink(missing_ok=True)
    log.info("%s", conclusion(trials, runner.objective))
    if best.steps:
        command = f"imgml train --config {shlex.quote(str(folder / BEST))} --set train.steps=null"
        log.info("that trial was shortened to fit --time. To train it for longer: %s", command)
    log.info("the trials, and which settings mattered, are in %s", folder / REPORT)
