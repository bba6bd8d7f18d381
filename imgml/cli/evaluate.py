import json
from contextlib import nullcontext
from enum import StrEnum
from typing import Annotated, Any

import typer

from imgml.cli import shared


class Format(StrEnum):
    table = "table"
    json = "json"
    markdown = "markdown"


@shared.with_task_options
def evaluate(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A dataset. Its test part is scored, if it has one.")],
    model: shared.Model = None,
    require: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CHECK", help="Exit 1 unless this holds: 'accuracy>=0.9', 'recall[cat]>=0.8'. Repeatable."
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="F.json", help="Exit 1 if worse, beyond chance, than this earlier --format json."),
    ] = None,
    report: Annotated[str | None, typer.Option(metavar="F.html", help="Write a page of charts and mistakes.")] = None,
    junit: Annotated[str | None, typer.Option(metavar="F.xml", help="Write a JUnit test for each check.")] = None,
    folds: Annotated[
        int | None,
        typer.Option(metavar="K", help="Cross-validate: train K models, and score each on the part it never saw."),
    ] = None,
    config: Annotated[str | None, typer.Option(metavar="FILE", help="With --folds: what to train.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="With --folds: change one setting. Repeatable."),
    ] = None,
    op: shared.Ops = None,
    format: Annotated[Format, typer.Option(help="json also has a row for each image.")] = Format.table,
    labels_from_names: shared.LabelsFromNames = False,
    seed: shared.Seed = None,
    device: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps. Default: cpu; with --folds, auto."),
    ] = None,
    max_megapixels: shared.MaxMegapixels = 200,
    max_megabytes: shared.MaxMegabytes = 256,
    **options: Any,
) -> None:
    """Score a model on labelled images, leaving out any that it trained or validated on.

    \b
    Examples:
      imgml evaluate photos/ --model runs/mine --require 'accuracy>=0.9'
      imgml evaluate photos/ --model runs/mine --op blur:sigma=3 --format json
      imgml evaluate photos/ --model runs/new --baseline old.json --report report.html
      imgml evaluate photos/ --folds 5 --config mine.yaml
    """
    from imgml.cli.progress import training_progress
    from imgml.cli.scores import print_scores, print_scores_as_markdown
    from imgml.evaluate import evaluate

    with training_progress() if folds else nullcontext(lambda progress: None) as show:
        metrics = evaluate(
            data,
            model,
            require=require or (),
            baseline=baseline,
            report=report,
            junit=junit,
            folds=folds,
            config=config,
            settings=settings or (),
            ops=op or (),
            seed=seed,
            labels_from_names=labels_from_names,
            device=device,
            limits=shared.limits(max_megapixels, max_megabytes),
            on_progress=show,
            **options,
        )
    with shared.until_pipe_closes():
        if format == Format.json:
            print(json.dumps(metrics))
        elif format == Format.markdown:
            print_scores_as_markdown(metrics)
        else:
            print_scores(metrics)
    shared.finish(metrics["failures"], len(metrics["unreadable"]))
