from typing import Annotated, Any

import typer

from imgml.cli import markdown, shared
from imgml.cli.rows import Format, row_printer


@shared.with_task_options
def predict(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files, folders, or - for paths on stdin.")],
    model: shared.Model = None,
    format: Annotated[Format | None, typer.Option(help="Default: table on a terminal, tsv in a pipe.")] = None,
    min_confidence: Annotated[float, typer.Option(metavar="P", help="Give no label when less sure than this.")] = 0,
    fail_on: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="Exit 1 if any image gets this label. Repeatable.")
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="F.jsonl", help="Fail only on what is new or worse since these rows.")
    ] = None,
    annotate: Annotated[str | None, typer.Option(metavar="DIR", help="Write each image with its answer drawn.")] = None,
    junit: Annotated[str | None, typer.Option(metavar="F.xml", help="Write a JUnit test for each image.")] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Do only the Ith of N shares of the images. I starts at 1.")
    ] = None,
    device: shared.Device = "cpu",
    max_megapixels: shared.MaxMegapixels = 200,
    max_megabytes: shared.MaxMegabytes = 256,
    **options: Any,
) -> None:
    """Run a model on images, and print a row for each.

    \b
    Examples:
      imgml predict photos/ --model runs/mine --top 3
      imgml predict assets/ --model contrast --fail-on fail --annotate out/
      git diff --name-only --diff-filter=d | imgml predict - --model contrast --baseline known.jsonl
      imgml predict scans/ --model digits --length 4
      imgml predict archive/ --model runs/mine --shard 2/8 --format jsonl > part-2.jsonl
    """
    from imgml.predict import predict

    predictions = predict(
        paths,
        model,
        min_confidence=min_confidence,
        fail_on=fail_on or (),
        baseline=baseline,
        annotate=annotate,
        junit=junit,
        shard=shard,
        device=device,
        limits=shared.limits(max_megapixels, max_megabytes),
        **options,
    )

    def cut_off() -> None:
        if (predictions.fail_on or junit) and not predictions.failures:
            shared.say("error: the output was closed before every image had been checked.")
            raise typer.Exit(shared.Exit.CANNOT)

    labels = predictions.predictor.labels
    with shared.until_pipe_closes(cut_off):
        show = row_printer(format, min(options["top"] or 1, len(labels)), min(32, max(10, *map(len, labels))))
        for row in predictions:
            show(row)
        if format == Format.markdown and predictions.fail_on:
            counts = predictions.checked, predictions.forgiven, len(predictions.unreadable)
            print(markdown.verdict(predictions.failures, *counts))
    shared.say_unreadable((row["path"], row["error"]) for row in predictions.unreadable)
    shared.finish(predictions.failures, len(predictions.unreadable))
