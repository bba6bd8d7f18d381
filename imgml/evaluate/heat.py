"""Where a classifier looked: hide each part of the image in turn, and see how far its answer falls.

Unlike gradients, this works on the exported network, of any architecture, without PyTorch.
"""

from itertools import product

import cv2
import numpy as np

from imgml.data.decode import flatten, resize
from imgml.data.types import Floats, Pixels
from imgml.inference.predictor import Predictor
from imgml.tasks import Answer

_CELLS, _WINDOW = 8, 2
"""The image is cut into this many cells each way, and a square this many cells wide is hidden."""
_GREY = 128
_LONGEST_SIDE = 640


def heat_map(predictor: Predictor, image: Pixels, label: str) -> Floats:
    """For each cell, from 0 to 1, how much the answer `label` depends on it."""
    image = flatten(image)
    if (scale := _LONGEST_SIDE / max(image.shape[:2])) < 1:
        image = resize(image, max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale)))
    rows, columns = (np.linspace(0, side, _CELLS + 1).round().astype(int) for side in image.shape[:2])
    position = predictor.labels.index(label)

    def hidden(corner: tuple[int, ...]) -> Pixels:
        (row, column), covered = corner, image.copy()
        covered[rows[row] : rows[row + _WINDOW], columns[column] : columns[column + _WINDOW]] = _GREY
        return covered

    falls, windows = np.zeros((2, _CELLS, _CELLS))
    for (row, column), answer in predictor.answers(product(range(_CELLS - _WINDOW + 1), repeat=2), hidden):
        assert isinstance(answer, Answer)
        cells = np.s_[row : row + _WINDOW, column : column + _WINDOW]
        falls[cells] -= _log_odds(answer, position)
        windows[cells] += 1
    # Against the usual cell, since a grey patch anywhere may move the answer one way.
    heat = (falls / windows - np.median(falls / windows)).clip(0)
    return heat / max(heat.max(), 1e-6)


def overlaid(picture: Pixels, heat: Floats) -> Pixels:
    """The picture in grey, glowing where the heat is."""
    smooth = cv2.resize(heat.astype(np.float32), picture.shape[1::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)
    glow = cv2.applyColorMap((255 * smooth).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    return (0.4 * cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)[..., None] + 0.6 * glow).astype(np.uint8)


def _log_odds(answer: Answer, position: int) -> float:
    """Unlike the probability, these still move when the model is nearly certain."""
    assert answer.probabilities is not None
    own, others = float(answer.probabilities[position]), float(np.delete(answer.probabilities, position).sum())
    return float(np.log(own + 1e-30) - np.log(others + 1e-30))
