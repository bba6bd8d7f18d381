from typing import Annotated

import typer

from imgml.cli import shared


def augment(
    generate: Annotated[
        str, typer.Option(metavar="NAME[:key=value,...]", help="The generator: captcha, digits or contrast.")
    ],
    out: Annotated[str, typer.Option(metavar="DIR", help="A new or empty folder.")],
    count: Annotated[int, typer.Option(metavar="N", min=1, help="How many images to generate.")] = 1000,
    style: Annotated[str | None, typer.Option(metavar="NAME", help="The generator's style. Default: mixed.")] = None,
    op: shared.Ops = None,
    seed: shared.Seed = None,
) -> None:
    """Write a dataset of generated images, with its labels, and print its folder.

    \b
    Examples:
      imgml augment --generate captcha --style plain --count 500 --out captchas/
      imgml augment --generate contrast:photos=holiday/ --count 200 --out scenes/
    """
    from imgml import augment
    from imgml.ops import op_fields

    name, settings = op_fields(generate)
    settings |= {"style": style} if style else {}
    print(augment.generate(name, out, count, ops=op or (), seed=seed or 0, **settings))
