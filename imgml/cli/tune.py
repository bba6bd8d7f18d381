from typing import Annotated, Any

import typer

from imgml.cli.training import with_training_options


@with_training_options
def tune(
    trials: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help="How many to try, among all workers. Default: 20, or what --time allows."
        ),
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What to optimise: accuracy (the default), val_loss, f1, 'recall[cat]'..."),
    ] = None,
    method: Annotated[str | None, typer.Option(metavar="NAME", help="tpe (the default), random or grid.")] = None,
    storage: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A database for several workers to share. Default: a file in --out."),
    ] = None,
    study: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which study in --storage. Default: one named for the data.")
    ] = None,
    **keywords: Any,
) -> None:
    """Search for better settings, and print the folder of the best model.

    \b
    Examples:
      imgml tune --data photos/ --trials 20
      imgml tune --data photos/ --time 30m --metric val_loss
      imgml tune --data photos/ --method grid --set 'search.space.train.batch_size=[16, 32, 64]'
      imgml tune --config mine.yaml --trials 200 --storage postgresql://me@db.example.org/studies
    """
    from imgml.cli.trial_table import search_progress
    from imgml.tune import tune

    with search_progress() as show:
        folder = tune(
            **keywords, trials=trials, metric=metric, method=method, storage=storage, study=study, on_progress=show
        )
    print(folder)
