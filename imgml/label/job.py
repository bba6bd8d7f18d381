"""What the page, --auto and --audit all start from: the images, what a label may be, and who suggests one."""

import re
import string
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from imgml.data.decode import DEFAULT_LIMITS, Limits
from imgml.data.text_files import composed
from imgml.data.types import PathLike
from imgml.errors import ImgmlError
from imgml.inference.predictor import Predictor
from imgml.label.advisers import RANKS, Adviser, Learner, ModelAdviser
from imgml.label.ledger import Ledger
from imgml.label.opening import open_ledger
from imgml.options import Options, flag
from imgml.tasks import Task
from imgml.tasks.classify import Classify
from imgml.tasks.read import Read

MOST_CLASSES = 2000
_LONGEST_LABEL = 1000


@dataclass(frozen=True)
class Job:
    data: Path
    ledger: Ledger
    classes: list[str] | None
    """None when labels are typed text."""
    adviser: Adviser | None
    options: Options
    limits: Limits
    named_classes: Sequence[str] = ()

    def spelling_of(self, typed: str) -> str:
        """A label as it is to be written. One that the options rule out is refused."""
        label = _tidied(typed)
        if self.classes is not None:
            return label
        try:
            return self._reader(label, self.options).spelling_of(label)
        except ImgmlError:
            rules = [f"{flag(name)} {rule}" for name in ("alphabet", "length") if (rule := getattr(self.options, name))]
            raise ImgmlError(f"'{label}' does not fit {' and '.join(rules)}.") from None

    def characters(self) -> str | None:
        """All that typed text may hold, or None if it may hold anything."""
        if not (alphabet := self.options.alphabet):
            return None
        reader, allowed = self._reader(alphabet.swapcase(), replace(self.options, length=None)), ""
        for character in reader.labels:
            with suppress(ImgmlError):
                reader.spelling_of(character)
                allowed += character
        return allowed

    @staticmethod
    def _reader(text: str, options: Options) -> Task:
        """A reader that knows every character in play, so that the options mean what they mean in `predict`."""
        return Read.for_labels([string.printable, text, options.alphabet or ""], ()).with_options(**asdict(options))


def open_job(
    data: PathLike,
    *,
    classes: Sequence[str] | None = None,
    text: bool = False,
    model: PathLike | None = None,
    zero_shot: bool = False,
    backbone: str | None = None,
    out: PathLike | None = None,
    labels_from_names: bool = False,
    device: str = "cpu",
    limits: Limits = DEFAULT_LIMITS,
    **options: Any,
) -> Job:
    """`classes` is a list, or the text of --classes. `options` are the task's own, such as `alphabet`."""
    given = {"--classes": classes, "--text": text, "--model": model, "--zero-shot": zero_shot, "--backbone": backbone}
    _refuse_conflicts({name for name, value in given.items() if value}, device)
    named = list(dict.fromkeys(map(_tidied, classes.split(",") if isinstance(classes, str) else classes or ())))
    predictor = Predictor.load(model, device=device, limits=limits, **options) if model else None
    text = text or (predictor is not None and isinstance(predictor.task, Read) and not named)
    task = predictor.task if predictor else _task_without_a_model(text, options)
    if text and not isinstance(task, Read):
        raise ImgmlError(
            f"--text needs a model that reads, like digits or captcha; the task of '{model}' is {task.kind}."
        )

    ledger = open_ledger(Path(data), named, Path(out) if out else None, labels_from_names)
    found = sorted({mark.label for mark in ledger.tally() if mark.label and not mark.discarded})
    names = None if text else list(dict.fromkeys([*named, *found, *(() if named else task.labels)]))
    if names and len(names) > MOST_CLASSES:
        raise ImgmlError(f"'{data}' has {len(names):,} labels, and the limit is {MOST_CLASSES:,} classes. Try --text.")
    if zero_shot and len(names or ()) < 2:
        raise ImgmlError("--zero-shot starts from the names of two classes or more. Give them: --classes cat,dog")

    ranks = min(MOST_CLASSES, max(RANKS, task.options.top or 0))
    adviser: Adviser | None = None
    if predictor:
        adviser = ModelAdviser(ledger, ranks, predictor, names)
    elif not text:
        adviser = Learner(ledger, ranks, backbone, zero_shot, limits)
    return Job(Path(data), ledger, names, adviser, task.options, limits, named)


def _refuse_conflicts(given: set[str], device: str) -> None:
    conflicts = {"--text": ("--classes", "--zero-shot", "--backbone"), "--model": ("--zero-shot", "--backbone")}
    for one, others in conflicts.items():
        for other in others:
            if {one, other} <= given:
                raise ImgmlError(f"{one} and {other} cannot be used together. Leave one out.")
    if device != "cpu" and "--model" not in given:
        raise ImgmlError("--device applies only to --model; embeddings are computed on the CPU.")


def _task_without_a_model(text: bool, options: dict[str, Any]) -> Task:
    task = Read.for_labels([string.printable, options.get("alphabet") or ""], ()) if text else Classify()
    for name, value in options.items():
        if value not in (None, False) and name not in task.accepts and hasattr(Options, name):
            needs = "--text" if name in Read.accepts else "classes" if name in Classify.accepts else "--model contrast"
            raise ImgmlError(f"{flag(name)} applies only with {needs}.")
    return task.with_options(**options)


def _tidied(label: str) -> str:
    tidy = composed(label.strip())
    if not 0 < len(tidy) <= _LONGEST_LABEL or re.search(r"[\x00\ud800-\udfff]", tidy):
        raise ImgmlError(f"a label is 1 to {_LONGEST_LABEL:,} characters of text, so it cannot be {label[:40]!r}.")
    return tidy
