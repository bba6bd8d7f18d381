"""Write a new dataset of generated images."""

from imgml.augment.generated import generate

__all__ = ["generate"]
