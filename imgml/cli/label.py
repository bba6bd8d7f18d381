import os
import sys
import threading
from collections import Counter
from typing import Annotated, Any

import typer

from imgml.cli import shared
from imgml.cli.rows import Format, row_printer
from imgml.errors import ImgmlError, counted


@shared.with_task_options
def label(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A folder of images, or any other form of dataset.")],
    classes: Annotated[str | None, typer.Option(metavar="a,b,c", help="More can be added on the page.")] = None,
    text: Annotated[bool, typer.Option("--text", help="Type what each image says.")] = False,
    model: Annotated[
        str | None, typer.Option("--model", "-m", metavar="M", help="Suggest this model's answers.")
    ] = None,
    zero_shot: Annotated[
        bool, typer.Option("--zero-shot", help="Suggest from the names of the classes, before any label.")
    ] = False,
    backbone: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Learn on this timm backbone or, with --zero-shot, image-text model. Default: by the size of DATA.",
        ),
    ] = None,
    auto: Annotated[bool, typer.Option("--auto", help="Label the rest with no browser, where that is safe.")] = False,
    precision: Annotated[
        float | None, typer.Option(metavar="P", help="The share of --auto's labels to get right. Default: 0.95.")
    ] = None,
    audit: Annotated[bool, typer.Option("--audit", help="List likely wrong labels. Exit 1 if there are any.")] = False,
    format: Annotated[
        Format | None, typer.Option(help="For --audit. Default: table on a terminal, tsv in a pipe.")
    ] = None,
    out: Annotated[
        str | None, typer.Option(metavar="F.csv", help="Keep the labels in this file, and write nothing to DATA.")
    ] = None,
    port: Annotated[int | None, typer.Option(metavar="N", min=0, max=65535, help="Default: any free port.")] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")] = False,
    labels_from_names: shared.LabelsFromNames = False,
    device: shared.Device = "cpu",
    max_megapixels: shared.MaxMegapixels = 200,
    max_megabytes: shared.MaxMegabytes = 256,
    **options: Any,
) -> None:
    """Label images in the browser, with a model that learns as you go. Prints the page's address.

    \b
    Examples:
      imgml label photos/ --classes cat,dog
      imgml label photos/ --classes cat,dog --zero-shot
      imgml label scans/ --text --model digits --length 4
      imgml label photos/ --auto --precision 0.98
      imgml label photos/ --audit
    """
    for is_wrong, message in (
        (auto and audit, "--auto and --audit cannot be used together. Run one, then the other."),
        (precision is not None and not auto, "--precision applies only with --auto."),
        (format and not audit, "--format applies only with --audit."),
        (port is not None and (auto or audit), "--port does not apply: --auto and --audit open no page."),
    ):
        if is_wrong:
            raise ImgmlError(message)
    settings = {
        "classes": classes,
        "text": text,
        "model": model,
        "zero_shot": zero_shot,
        "backbone": backbone,
        "out": out,
        "labels_from_names": labels_from_names,
        "device": device,
        "limits": shared.limits(max_megapixels, max_megabytes),
        **options,
    }
    if auto:
        _auto(data, settings if precision is None else {**settings, "precision": precision})
    elif audit:
        _audit(data, format, settings)
    else:
        _page(data, port or 0, not no_open, settings)


def _page(data: str, port: int, open_browser: bool, settings: dict[str, Any]) -> None:
    import webbrowser

    from imgml.label import label

    server = label(data, port=port, **settings)
    print(server.address, flush=True)
    shared.say("each label is saved as you give it. Ctrl-C stops.")
    # With no screen, as over SSH, `webbrowser` would start a text browser in this terminal.
    has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys()
    if open_browser and has_screen:
        threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
    server.wait()


def _auto(data: str, settings: dict[str, Any]) -> None:
    from imgml.label import auto_label

    result = auto_label(data, **settings)
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in result.left.most_common())
    print(f"labelled {counted(len(result.labelled), 'image')}, and left {result.left.total():,}", end="")
    print(f" ({reasons})" if reasons else "", flush=True)
    _finish([], result.unreadable)


def _audit(data: str, format: Format | None, settings: dict[str, Any]) -> None:
    from imgml.label import audit

    result = audit(data, **settings)
    rows = result.rows
    with shared.until_pipe_closes():
        top = max((len(row.get("top", ())) for row in rows), default=1) or 1
        width = min(32, max([10, *(len(row["label"] or "") for row in rows)]))
        show = row_printer(format, top, width, extra=("given", "issue", "note"))
        for row in rows:
            show(row)
    if not rows:
        shared.say("no label looks wrong")
    issues = Counter(row["issue"].replace("_", " ") for row in rows)
    _finish([f"{counted(count, f'likely {issue}')}" for issue, count in issues.items()], result.unreadable)


def _finish(failures: list[str], unreadable: dict[str, str]) -> None:
    shared.say_unreadable(unreadable.items())
    shared.finish(failures, len(unreadable))
