import json
from enum import StrEnum
from typing import Annotated, Any

import typer

from imgml.cli import shared


class Format(StrEnum):
    table = "table"
    json = "json"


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
    op: shared.Ops = None,
    format: Annotated[Format, typer.Option(help="json also has a row for each image.")] = Format.table,
    labels_from_names: shared.LabelsFromNames = False,
    seed: shared.Seed = None,
    device: shared.Device = "cpu",
    max_megapixels: shared.MaxMegapixels = 200,
    max_megabytes: shared.MaxMegabytes = 256,
    **options: Any,
) -> None:
    """Score a model on labelled images, leaving out any that it trained or validated on.

    \b
    Examples:
      imgml evaluate photos/ --model runs/mine --require 'accuracy>=0.9'
      imgml evaluate photos/ --model runs/mine --op blur:sigma=3 --format json
    """
    from imgml.cli.scores import print_scores
    from imgml.evaluate import evaluate

    metrics = evaluate(
        data,
        model,
        require=require or (),
        ops=op or (),
        seed=seed or 0,
        labels_from_names=labels_from_names,
        device=device,
        limits=shared.limits(max_megapixels, max_megabytes),
        **options,
    )
    with shared.until_pipe_closes():
        if format == Format.json:
            print(json.dumps(metrics))
        else:
            print_scores(metrics)
    shared.finish(metrics["failures"], len(metrics["unreadable"]))
