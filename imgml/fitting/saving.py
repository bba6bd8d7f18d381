"""Writes a trained network as a model folder, and scores what was written."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from imgml.data.text_files import write_json_lines
from imgml.fitting.checkpoint import State
from imgml.fitting.corpus import Corpus
from imgml.fitting.run_folder import publishing
from imgml.inference.predictor import Predictor
from imgml.inference.scoring import accuracy
from imgml.models import folder as model_folder
from imgml.models.config import Config
from imgml.models.registry import MANIFEST
from imgml.models.seen import Seen
from imgml.tasks import Answer, Outcome, Task

if TYPE_CHECKING:
    from imgml.networks.body import Body


def save_model(
    folder: Path, network: "Body", config: Config, task: Task, corpus: Corpus, state: State, earlier: Seen
) -> float | None:
    """Returns the saved model's accuracy on the validation images, if there are any."""
    from imgml.networks.build import write_weights
    from imgml.networks.export import export

    def write_network(staging: Path) -> None:
        export(network, manifest, staging / model_folder.NETWORK, half)
        write_weights(network, staging / model_folder.WEIGHTS, half)

    manifest, half = model_folder.Manifest(task, config.views), config.train.half_on_disk
    if config.train.time:
        config = replace(config, train=replace(config.train, steps=tuple(state.legs), epochs=None, time=None))
    return save_folder(folder, write_network, manifest, config, corpus, state, earlier)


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
        text = yaml.safe_dump(config.raw(folder), sort_keys=False, default_flow_style=None, allow_unicode=True)
        (staging / model_folder.CONFIG).write_text(text, encoding="utf-8")
        earlier.adding([*corpus.train, *corpus.val]).write(staging)

        predictor = Predictor.load(staging, limits=corpus.images.limits)

        answers = [
            (r, answer)
            for r, answer in predictor.answers(corpus.val, corpus.images.original)
            if isinstance(answer, Answer)
        ]
        outcomes = [Outcome(record.sample, answer) for record, answer in answers]
        rows = [
            {"hash": r.hash, "truth": task.truth(r.sample), "label": a.label, "confidence": round(a.confidence, 4)}
            for r, a in answers
        ]
        score = accuracy(task, outcomes) if outcomes else None
        summary = {"val_accuracy": score, "steps": state.step, "kept_step": state.kept_step, "history": state.history}
        (run / "history.json").write_text(json.dumps(summary, indent=1) + "\n", encoding="utf-8")
        write_json_lines(run / "validation.jsonl", rows)
    return score
