import numpy as np
import pytest
from helpers import picture

from imgml.data.types import Example
from imgml.ops import OPS, apply, parse_op


def applied(specs, example, seed=0):
    return apply([parse_op(spec) for spec in specs], example, np.random.default_rng(seed))


@pytest.mark.parametrize("name", OPS)
def test_each_op_changes_the_image_repeatably_and_leaves_its_input_alone(name):
    image = np.pad(np.asarray(picture()), ((9, 9), (9, 9), (0, 0)), constant_values=255)
    image.flags.writeable = False
    first, again = (applied([f"{name}:p=1"], Example(image, "red")) for _ in range(2))
    assert (first.label, first.image.dtype) == ("red", np.uint8)
    assert np.array_equal(first.image, again.image)
    assert not np.array_equal(first.image, image)


@pytest.mark.parametrize("name", OPS)
@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 90, 4)])
def test_each_op_takes_tiny_and_transparent_images(name, shape):
    assert applied([f"{name}:p=1"], Example(np.full(shape, 90, np.uint8))).image.size > 0


@pytest.mark.parametrize("seed", range(5))
def test_boxes_move_with_the_picture(seed):
    image = np.zeros((100, 160, 3), np.uint8)
    image[40:60, 50:90] = 255
    moved = applied(
        ["flip:p=1", "rotate", "shear", "zoom", "perspective", "crop"], Example(image, boxes=((50, 40, 90, 60),)), seed
    )
    rows, columns = np.nonzero(moved.image[..., 0] > 127)
    assert np.allclose(moved.boxes[0], (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1), atol=1.5)


def test_flip_is_exact():
    image = np.asarray(picture())
    assert np.array_equal(applied(["flip:p=1"], Example(image)).image, image[:, ::-1])


def test_contrast_halves_the_distance_from_the_mean():
    image = np.array([[[50] * 3, [150] * 3]], np.uint8)
    assert applied(["contrast:factor=0.5"], Example(image)).image[0, :, 0].tolist() == [75, 125]
