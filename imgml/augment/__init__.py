"""Write a new dataset, of changed copies or of generated images, or show what one would look like."""

from imgml.augment.copies import Augmented, augment
from imgml.augment.generated import generate
from imgml.augment.sheet import preview, preview_generated

__all__ = ["Augmented", "augment", "generate", "preview", "preview_generated"]
