"""Writes a trained network as a model folder, and scores what was written."""

import json
import logging
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from imgml.data.text_files import write_json_lines
from imgml.data.types import Pixels
from imgml.errors import counted
from imgml.fitting.checkpoint import State
from imgml.fitting.corpus import Corpus
from imgml.fitting.run_folder import publishing
from imgml.inference.predictor import Predictor
from imgml.inference.scoring import accuracy, wilson_interval
from imgml.models import folder as model_folder
from imgml.models.config import Config
from imgml.models.registry import MANIFEST
from imgml.models.seen import Seen
from imgml.tasks import Answer, Outcome, Task
from imgml.tasks.thresholds import Threshold

if TYPE_CHECKING:
    from imgml.networks.body import Body

log = logging.getLogger(__name__)
_MOST_SAMPLE_VIEWS = 256


def save_model(
    folder: Path, network: "Body", config: Config, task: Task, corpus: Corpus, state: State, earlier: Seen
) -> float | None:
    """Returns the saved model's accuracy on the validation images, if there are any."""
    from imgml.networks.build import write_weights
    from imgml.networks.export import export

    def write_network(staging: Path) -> None:
        samples = _sample_views(corpus, manifest) if config.train.eight_bit else ()
        export(network, manifest, staging / model_folder.NETWORK, half, samples)
        write_weights(network, staging / model_folder.WEIGHTS, half)

    manifest, half = model_folder.Manifest(task, config.views), config.train.half_on_disk
    if config.train.time:
        taken = replace(config.train, steps=tuple(state.legs), steps_cut=state.steps_cut, epochs=None, time=None)
        config = replace(config, train=taken)
    return save_folder(folder, write_network, manifest, config, corpus, state, earlier)


def _sample_views(corpus: Corpus, manifest: model_folder.Manifest) -> list[Pixels]:
    records = [*corpus.train, *corpus.val]
    images = map(corpus.images.get, records[:: 1 + len(records) // _MOST_SAMPLE_VIEWS])
    views = (view.pixels for image in images for view in manifest.views(manifest.task.prepare(image)))
    return list(islice(views, _MOST_SAMPLE_VIEWS))


def save_folder(
    folder: Path,
    write_network: Callable[[Path], None],
    manifest: model_folder.Manifest,
    config: Config,
    corpus: Corpus,
    state: State,
    earlier: Seen,
) -> float | None:
    """Like `save_model`, for a network that `write_network` puts in the folder that it is given."""
    task = manifest.task
    with publishing(folder) as staging:
        run = staging / model_folder.RUN
        run.mkdir()
        write_network(staging)
        (staging / MANIFEST).write_text(manifest.to_json(), encoding="utf-8")
        (staging / model_folder.CONFIG).write_text(config.recipe(folder), encoding="utf-8")
        earlier.adding([*corpus.train, *corpus.val]).write(staging)

        outcomes = _saved_outcomes(staging, corpus)
        if asked := config.train.min_precision:
            # On the saved model's own confidences, which are the ones that `predict` will compare.
            task = task.with_precisions(asked, list(outcomes.values()))
            (staging / MANIFEST).write_text(replace(manifest, task=task).to_json(), encoding="utf-8")
            outcomes = _saved_outcomes(staging, corpus)
            for label, threshold in task.thresholds.items():
                _report_threshold(label, threshold)
        rows = [
            {"hash": corpus.val[i].hash, "truth": task.truth(o.sample), "label": o.answer.label}
            | {"confidence": round(o.answer.confidence, 4)}
            for i, o in outcomes.items()
        ]
        score = accuracy(task, list(outcomes.values())) if outcomes else None
        summary = {"val_accuracy": score, "steps": state.step, "kept_step": state.kept_step, "history": state.history}
        (run / "history.json").write_text(json.dumps(summary, indent=1) + "\n", encoding="utf-8")
        write_json_lines(run / "validation.jsonl", rows)
    return score


def _saved_outcomes(folder: Path, corpus: Corpus) -> dict[int, Outcome]:
    """By each image's position among the validation images."""
    answers = Predictor.load(folder, limits=corpus.images.limits).answers(corpus.val, corpus.images.original)
    return {i: Outcome(r.sample, answer) for i, (r, answer) in enumerate(answers) if isinstance(answer, Answer)}


def _report_threshold(label: str, held: Threshold) -> None:
    out_of_reach = f"a precision of {100 * held.asked:g}% on '{label}' is out of reach, so it has no threshold"
    if held.precision is None:
        log.warning("%s: the model never gives that answer on the validation images", out_of_reach)
        return
    low, high = wilson_interval(held.precision, held.answers)
    found = (
        f"{held.precision:.1%} on {counted(held.answers, 'validation answer')} (95% interval {low:.0%} to {high:.0%})"
    )
    if held.threshold is None:
        log.warning("%s: the best that any gives is %s", out_of_reach, found)
    elif held.threshold:
        log.info("'%s' is answered from a confidence of %.3f, for a precision of %s", label, held.threshold, found)
    else:
        log.info("'%s' needs no threshold: its precision is already %s", label, found)
