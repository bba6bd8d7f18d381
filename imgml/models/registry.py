"""The models that have names, and how a name or a path leads to a model folder."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from imgml.data.types import PathLike
from imgml.errors import ImgmlError, suggest

RUNS = Path("runs")
MANIFEST = "model.json"
DEFAULT_ENTRY = "classifier"
AMPLE_SECONDS_AN_IMAGE = 0.15

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Entry:
    name: str
    task: str
    summary: str
    weights: str | None = None
    """The folder in `shipped/` that holds it ready trained."""
    offline: str | None = None
    """The entry to use in its place, where its first use needs a download that cannot be had."""
    needs: str = "--data DATA"
    """What `train` must be given."""
    ample: dict[str, Any] = field(default_factory=dict)
    """Other defaults, for a time budget of `AMPLE_SECONDS_AN_IMAGE` or more."""

    @property
    def config_file(self) -> Path:
        return _HERE / "entries" / f"{self.name}.yaml"

    @property
    def how_to_train(self) -> str:
        return f"imgml train --model {self.name} {self.needs}"

    @property
    def folder(self) -> Path | None:
        return _HERE / "shipped" / self.weights if self.weights else None


_ENTRIES = (
    Entry(
        "classifier",
        "classify",
        "Your own classes: a pretrained backbone, fine-tuned",
        ample={
            "views.size": 196,
            "network.backbone": "vit_small_patch14_dinov2.lvd142m",
            "train.learning_rate": 5e-5,
            "train.head_learning_rate": 1e-3,
            "train.warmup": 0.15,
        },
    ),
    Entry(
        "zero-shot",
        "classify",
        "Your own classes, from their names alone or a few photos of each",
        needs="--classes cat,dog",
    ),
    Entry(
        "fruit",
        "classify",
        "Names over 100 fruits in any photo; its first use downloads 813 MB",
        weights="fruit",
        offline="fruit-small",
    ),
    Entry("fruit-small", "classify", "27 everyday fruits: offline and quick, but much weaker", weights="fruit-small"),
    Entry("contrast", "contrast", "Finds lines of text and measures their WCAG contrast", weights="contrast"),
    Entry("text", "text", "Whether an image has text, and where", weights="contrast"),
    Entry("digits", "read", "Tiny, degraded digits and short numbers", weights="digits"),
    Entry("captcha", "read", "Short distorted strings of letters and digits", weights="captcha"),
)
ENTRIES = {entry.name: entry for entry in _ENTRIES}


def names_a_folder(model: PathLike) -> bool:
    """A folder wins over a registry name only when it is written as a path."""
    return not isinstance(model, str) or model not in ENTRIES


def locate(model: PathLike) -> Path:
    """The folder that holds a trained model."""
    if not names_a_folder(model):
        if folder := ENTRIES[str(model)].folder:
            return folder
        raise ImgmlError(f"'{model}' has to be trained first: {ENTRIES[str(model)].how_to_train}")
    if not (folder := Path(model)).is_dir():
        known = [*ENTRIES, *(run.as_posix() for run in finished_runs())]
        raise ImgmlError(f"'{model}' is neither a model's name nor a folder. {suggest(str(model), known)}")
    return folder


def model_for_checks(model: PathLike | None, check: str) -> PathLike:
    """A check must not pass on a model that happened to be lying around."""
    if named := model or os.environ.get("IMGML_MODEL"):
        return named
    raise ImgmlError(f"{check} needs the model to be named, with --model or $IMGML_MODEL.")


def default_model() -> tuple[str | Path, str]:
    """The model to use when the command names none, and why."""
    if name := os.environ.get("IMGML_MODEL"):
        return name, "from $IMGML_MODEL"
    if runs := finished_runs():
        return runs[-1], "the newest finished run"
    return "contrast", f"there is no finished run in ./{RUNS}"


def finished_runs() -> list[Path]:
    """Oldest first."""
    return [manifest.parent for manifest in sorted(RUNS.glob(f"*/{MANIFEST}"), key=os.path.getmtime)]
