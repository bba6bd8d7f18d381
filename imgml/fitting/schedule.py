"""How many steps to take, and the learning rate at each.

The schedule is cut into legs, each an equal share of the learning-rate curve. With a time budget, a leg's steps are
chosen as it begins, from the time that is left. Those counts are saved, and so repeat the run exactly.
"""

import math

from imgml.models.sections import Train

LEGS = 20
_FEWEST_STEPS = 80
_GENERATED_STEPS = 2000


def planned_legs(train: Train, images: int) -> list[int] | None:
    """The steps in each leg, or None if only the clock decides. With no `images`, an epoch is 10,000 generated."""
    if isinstance(train.steps, tuple):
        return list(train.steps)
    if train.steps:
        steps = train.steps
    elif train.epochs:
        steps = math.ceil(train.epochs * (images or 10_000) / train.batch_size)
    elif train.time:
        return None
    elif images:
        # Seven epochs suit a few thousand images. Fewer images need more epochs, and more images fewer.
        steps = max(_FEWEST_STEPS, math.ceil(7 * (2400 / images) ** 0.35 * images / train.batch_size))
    else:
        steps = _GENERATED_STEPS
    count = min(LEGS, steps)
    return [(leg + 1) * steps // count - leg * steps // count for leg in range(count)]


def rate_factor(progress: float, warmup: float) -> float:
    """Up in a line for the `warmup` share of the run, then down in a line to zero."""
    return progress / warmup if progress < warmup else (1 - progress) / (1 - warmup)
