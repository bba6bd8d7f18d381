"""The model folder's format."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from imgml.data.text_files import read_json
from imgml.errors import ImgmlError
from imgml.models.encoders import Encoder
from imgml.models.registry import MANIFEST
from imgml.settings import plain
from imgml.tasks import TASKS, VIEWS, Task, Views
from imgml.tasks.thresholds import Threshold

FORMAT_VERSION = 2
"""Format 1 is the same, but its line views have no `close_up`."""

NETWORK = "model.onnx"
HEAD = "head.onnx"
WEIGHTS = "weights.safetensors"
CONFIG = "config.yaml"
RUN = "run"
CHECKPOINT = "checkpoint.safetensors"
SEARCH = "search.json"
UNFINISHED = {"train": CHECKPOINT, "tune": SEARCH}
"""The file that marks a folder as holding an unfinished run of each verb."""


@dataclass(frozen=True)
class Manifest:
    """What model.json says: all that is needed to use the network."""

    task: Task
    views: Views
    encoder: Encoder | None = None
    """For a folder that holds only a head, the network whose embeddings it takes."""

    @property
    def network(self) -> str:
        return HEAD if self.encoder else NETWORK

    @property
    def onnx_metadata(self) -> dict[str, str]:
        labels, views = json.dumps(self.task.outputs), json.dumps(plain(self.views))
        return {"task": self.task.kind, "labels": labels, "views": views}

    def to_json(self) -> str:
        content = {
            "format": FORMAT_VERSION,
            "task": self.task.kind,
            "views": plain(self.views),
            "labels": self.task.labels,
            "calibration": self.task.calibration,
            **({"thresholds": plain(self.task.thresholds)} if self.task.thresholds else {}),
            **({"encoder": plain(self.encoder)} if self.encoder else {}),
        }
        return json.dumps(content, indent=2) + "\n"


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).exists():
        if verb := unfinished_verb(folder):
            raise ImgmlError(f"the run in '{folder}' is not finished. Go on with: imgml {verb} --resume --out {folder}")
        raise ImgmlError(f"'{folder}' is not a model folder: it has no {MANIFEST}.")
    content: Any = read_json(folder / MANIFEST)
    try:
        if content["format"] > FORMAT_VERSION:
            raise ImgmlError(
                f"'{folder}' is in model format {content['format']}, and this imgml reads up to {FORMAT_VERSION}. "
                "Upgrade imgml."
            )
        views = dict(content["views"])
        thresholds = {label: Threshold(**held) for label, held in dict(content.get("thresholds", {})).items()}
        task = TASKS[content["task"]](tuple(content["labels"]), dict(content["calibration"]), thresholds=thresholds)
        encoder = Encoder(**content["encoder"]) if "encoder" in content else None
        return Manifest(task, VIEWS[views.pop("kind")](**views), encoder)
    except (KeyError, TypeError, ValueError) as error:
        raise damaged(folder / MANIFEST, error) from None


def unfinished_verb(folder: Path) -> str | None:
    return next((verb for verb, marker in UNFINISHED.items() if (folder / marker).exists()), None)


def damaged(file: Path, cause: object) -> ImgmlError:
    return ImgmlError(f"{file} is missing or damaged ({cause}). Copy the model folder again, or retrain it.")
