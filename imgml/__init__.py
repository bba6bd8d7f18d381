"""imgml: from no data to a checked image model.

>>> import imgml
>>> rows = imgml.load("runs/classifier-1").predict(["a.jpg", "b.jpg"])
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from imgml.errors import ImgmlError

if TYPE_CHECKING:
    from imgml.inference.predictor import Predictor

__version__ = "0.3.0"
__all__ = ["ImgmlError", "load"]


def load(model: str | os.PathLike[str] | None = None, *, device: str = "cpu", **options: Any) -> Predictor:
    """Open a registry name or a model folder. `options` are the task's own, such as `top=3`."""
    from imgml.inference.predictor import Predictor

    return Predictor.load(model, device=device, **options)
