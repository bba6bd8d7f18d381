"""Score a model on images that it has never seen, or a config by cross-validation, and check the scores."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imgml.data.decode import DEFAULT_LIMITS, Limits
from imgml.data.types import PathLike
from imgml.errors import ImgmlError, counted, suggest
from imgml.evaluate.baseline import Baseline, reasons
from imgml.evaluate.held_out import HeldOut
from imgml.evaluate.scored import Changes, Scored
from imgml.inference.predictor import Predictor
from imgml.inference.scoring import Requirement, score
from imgml.models.registry import model_for_checks
from imgml.ops import parse_ops
from imgml.options import one_or_many
from imgml.reports import junit as junit_xml
from imgml.reports.files import report_file
from imgml.tasks.base import Metrics

if TYPE_CHECKING:
    from imgml.evaluate.folds import Folds
    from imgml.fitting.loop import Progress

log = logging.getLogger(__name__)
_SUITE = "imgml evaluate"


def evaluate(
    data: PathLike,
    model: PathLike | None = None,
    *,
    require: Sequence[str] = (),
    baseline: PathLike | None = None,
    report: PathLike | None = None,
    junit: PathLike | None = None,
    folds: int | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | Iterable[str] = (),
    ops: Iterable[str] = (),
    seed: int | None = None,
    labels_from_names: bool = False,
    device: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    on_progress: Callable[["Progress"], None] = lambda progress: None,
    **options: Any,
) -> Metrics:
    """Score DATA's test part, or all of it if it has none, and return what `--format json` prints.

    With `folds`, train that many models, from `model`, `config` and `settings` as `train` would, and score each on
    the part of DATA that it did not see.

    The reasons of checks that failed are under `failures`, and files that could not be read under `unreadable`.
    """
    junit_file = None if junit is None else junit_xml.begin(junit, _SUITE)
    page = None if report is None else report_file(report, "--report", ".html")
    if folds is not None and folds < 2:
        raise ImgmlError(f"--folds must be 2 or more, not {folds}.")
    if folds is None and (config is not None or settings):
        raise ImgmlError("--config and --set say what to train for each fold, so they need --folds.")
    if (require or baseline is not None) and folds is None:
        model = model_for_checks(model, "--require" if require else "--baseline")
    earlier = None if baseline is None else Baseline.read(baseline)
    changes = Changes(parse_ops(ops), seed or 0)

    job: HeldOut | Folds
    if folds is None:
        predictor = Predictor.load(model, device=device or "cpu", limits=limits, **options)
        job = HeldOut(data, labels_from_names, predictor, changes)
    else:
        from imgml.evaluate import folds as folding
        from imgml.models.layers import Request

        wanted = Request.of(None, model, config, settings, {"train.seed": seed}).resolve()
        wanted = folding.on_data(wanted, data, labels_from_names)
        base = folding.pooled(wanted, device or "auto", limits)
        job = folding.Folds(wanted, folds, base, options, changes, on_progress)
    requirements = [Requirement.parse(text, job.task) for text in one_or_many(require)]

    scored = job.run()
    metrics = _checked(_scores(data, scored), scored, requirements, earlier) | {"rows": scored.rows}
    if page:
        from imgml.evaluate.report import write_report

        write_report(page, scored, metrics)
    if junit_file:
        _write_junit(junit_file, metrics)
    return metrics


def _scores(data: PathLike, scored: Scored) -> Metrics:
    metrics = score(scored.task, scored.outcomes) | scored.extra
    for label, count in metrics.get("unknown_classes", {}).items():
        message = "%s has the class '%s' (%s), which this model does not know, so it counts as wrong. %s"
        log.warning(message, data, label, counted(count, "image"), suggest(label, scored.task.labels))
    return metrics | {
        "excluded": len(scored.excluded),
        "unlabelled": scored.unlabelled,
        "model_labelled": scored.model_labelled,
        "unreadable": scored.unreadable,
    }


def _checked(metrics: Metrics, scored: Scored, requirements: list[Requirement], baseline: Baseline | None) -> Metrics:
    checks = [_check(str(wanted), f"{wanted.value(metrics):.6g}", wanted.reasons(metrics)) for wanted in requirements]
    if baseline:
        comparison = baseline.compare(scored)
        found = "accuracy went from {accuracy_before:.1%} to {accuracy_now:.1%} (p = {p_value:.2g})"
        checks.append(_check(f"no worse than {baseline.file}", found.format_map(comparison), reasons(comparison)))
        metrics = metrics | {"baseline": comparison}
    return metrics | {"checks": checks, "failures": [reason for check in checks for reason in check["reasons"]]}


def _check(name: str, found: str, reasons: list[str]) -> Metrics:
    return {"name": name, "found": found, "passed": not reasons, "reasons": reasons}


def _write_junit(file: Path, metrics: Metrics) -> None:
    with junit_xml.writing(file, _SUITE) as suite:
        for check in metrics["checks"]:
            suite.add(check["name"], failures=check["reasons"], note=check["found"])
        if not metrics["checks"]:
            suite.add("scored", note=f"accuracy {metrics['accuracy']:.6g} on {counted(metrics['count'], 'image')}")
        for row in metrics["unreadable"]:
            suite.add(row["path"], error=row["error"])
