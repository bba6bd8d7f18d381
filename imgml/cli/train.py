from typing import Annotated

import typer

from imgml import cli
from imgml.cli import shared


def train(
    data: Annotated[list[str] | None, typer.Option("--data", metavar="DATA", help="A dataset. Repeatable.")] = None,
    model: Annotated[
        str | None,
        typer.Option("--model", "-m", metavar="M", help="Where to start: a name or a folder. Default: classifier."),
    ] = None,
    config: Annotated[str | None, typer.Option(metavar="FILE", help="A YAML file of settings.")] = None,
    out: Annotated[str | None, typer.Option(metavar="DIR", help="Default: runs/<name>-<number>.")] = None,
    classes: Annotated[str | None, typer.Option(metavar="a,b,c", help="Learn only these classes.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one setting. Repeatable.")
    ] = None,
    time: Annotated[
        str | None, typer.Option(metavar="60s", help="Fit the whole command into this time: 60s, 10m, 1h.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the run in --out, or with the newest unfinished one.")
    ] = False,
    seed: shared.Seed = None,
    labels_from_names: shared.LabelsFromNames = False,
    max_unreadable: Annotated[
        str | None, typer.Option(metavar="SHARE", help="Refuse data with more unreadable files. Default: 5%.")
    ] = None,
    device: shared.Device = "auto",
    max_megapixels: shared.MaxMegapixels = 200,
    max_megabytes: shared.MaxMegabytes = 256,
) -> None:
    """Train a model, and print its folder.

    \b
    Examples:
      imgml train --data photos/
      imgml train --data photos/ --time 10m --set network.backbone=efficientnet_b0.ra_in1k
      imgml train --model runs/classifier-1 --data more-photos/
    """
    from imgml.cli.progress import training_progress
    from imgml.train import train

    with training_progress() as show:
        folder = train(
            data,
            model=model,
            config=config,
            out=out,
            classes=[name.strip() for name in classes.split(",")] if classes else None,
            settings=settings or (),
            time=time,
            seed=seed,
            labels_from_names=labels_from_names,
            max_unreadable=max_unreadable,
            resume=resume,
            device=device,
            limits=shared.limits(max_megapixels, max_megabytes),
            on_progress=show,
            started=cli.STARTED,
        )
    print(folder)
