from typing import Any

from imgml.cli.training import with_training_options


@with_training_options
def train(**keywords: Any) -> None:
    """Train a model, and print its folder.

    \b
    Examples:
      imgml train --data photos/
      imgml train --data photos/ --time 10m --set network.backbone=efficientnet_b0.ra_in1k
      imgml train --data parts/ --set train.min_precision.cracked=0.95
      imgml train --model runs/classifier-1 --data more-photos/
      torchrun --standalone --nproc-per-node 4 -m imgml train --data photos/
    """
    from imgml.cli.progress import training_progress
    from imgml.fitting.team import launched_rank
    from imgml.train import train

    if launched_rank():  # Under torchrun, the first process speaks for all.
        train(**keywords)
        return
    with training_progress() as show:
        folder = train(**keywords, on_progress=show)
    print(folder)
