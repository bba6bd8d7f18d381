import cv2
import numpy as np
import pytest

from imgml.data.types import Example
from imgml.ops.scatter import Scatter

BALL = cv2.circle(np.full((100, 100, 3), 255, np.uint8), (50, 50), 45, (200, 0, 0), -1)
NOISE = np.random.default_rng(0).integers(256, size=(60, 80, 3), dtype=np.uint8)


@pytest.mark.parametrize("seed", range(20))
def test_the_object_is_always_in_the_scene_and_never_fills_it(seed):
    scene = Scatter(most=8)(Example(BALL, "ball"), np.random.default_rng(seed))
    red = (scene.image[..., 0] > 150) & (scene.image[..., 1:].max(axis=2) < 10)
    assert scene.label == "ball" and 0.04 < red.mean() < 0.9


def test_a_photo_with_no_plain_background_changes_only_if_patches_are_asked_for():
    rng = np.random.default_rng(0)
    assert Scatter()(Example(NOISE), rng).image is NOISE
    assert Scatter(patches=1)(Example(NOISE), rng).image.shape == (192, 192, 3)


def test_film_makes_the_object_paler():
    bare, veiled = (Scatter(film=film)(Example(BALL), np.random.default_rng(1)).image for film in (0, 1))
    ball = bare[..., 1] == 0
    assert veiled[ball][:, 1].mean() > 15


def test_a_picture_with_boxes_is_left_as_it_is():
    example = Example(BALL, boxes=((0, 0, 9, 9),))
    assert Scatter()(example, np.random.default_rng(0)) is example
