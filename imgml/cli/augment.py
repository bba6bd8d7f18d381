from typing import Annotated, Any

import typer

from imgml.cli import shared
from imgml.errors import ImgmlError
from imgml.options import flag


def augment(
    data: Annotated[str | None, typer.Argument(metavar="[DATA]", help="A dataset. It is only read.")] = None,
    out: Annotated[str | None, typer.Option(metavar="DIR", help="A new or empty folder.")] = None,
    op: shared.Ops = None,
    config: Annotated[str | None, typer.Option(metavar="FILE", help="Use this training config's ops first.")] = None,
    copies: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Changed copies of each training image. Default: 1.")
    ] = None,
    balance: Annotated[bool, typer.Option("--balance", help="Make more copies of small classes.")] = False,
    preview: Annotated[str | None, typer.Option(metavar="F.png", help="Draw a sheet of examples.")] = None,
    generate: Annotated[
        str | None, typer.Option(metavar="NAME[:key=value,...]", help="In place of DATA: captcha, digits or contrast.")
    ] = None,
    count: Annotated[int | None, typer.Option(metavar="N", min=1, help="Images to generate. Default: 1000.")] = None,
    style: Annotated[str | None, typer.Option(metavar="NAME", help="The generator's style. Default: mixed.")] = None,
    seed: shared.Seed = None,
    labels_from_names: shared.LabelsFromNames = False,
    max_megapixels: shared.MaxMegapixels = 200,
    max_megabytes: shared.MaxMegabytes = 256,
) -> None:
    """Write a new dataset, of changed copies or of generated images, and print its folder.

    \b
    Examples:
      imgml augment fruits/ --out mixed/ --op background:colour=random --op rotate:degrees=20 --copies 3
      imgml augment fruits/ --config mine.yaml --preview sheet.png
      imgml augment --generate captcha --style plain --count 500 --out captchas/
    """
    from imgml import augment
    from imgml.ops import op_fields

    if (data is None) == (generate is None):
        raise ImgmlError("give either DATA, to make copies of it, or --generate.")
    if not (out or preview):
        raise ImgmlError("give --out, for a new dataset, or --preview, to see what one would look like.")
    arguments: dict[str, Any] = {"ops": op or (), "seed": seed or 0}

    if generate:
        _refuse("with --generate", config=config, copies=copies, balance=balance, labels_from_names=labels_from_names)
        name, settings = op_fields(generate)
        arguments |= settings | ({"style": style} if style else {})
        if preview:
            print(augment.preview_generated(name, preview, **arguments))
        if out:
            print(augment.generate(name, out, count or 1000, **arguments))
        return

    assert data is not None
    _refuse("without --generate", count=count, style=style)
    arguments |= {"config": config, "labels_from_names": labels_from_names}
    arguments["limits"] = shared.limits(max_megapixels, max_megabytes)
    if preview:
        print(augment.preview(data, preview, **arguments))
    if out:
        result = augment.augment(data, out, copies=1 if copies is None else copies, balance=balance, **arguments)
        shared.say_unreadable(result.unreadable)
        print(result.folder)
        shared.finish([], len(result.unreadable))


def _refuse(when: str, **options: Any) -> None:
    for name, value in options.items():
        if value is not None and value is not False:
            raise ImgmlError(f"{flag(name)} does not apply {when}.")
