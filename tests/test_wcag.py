import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgml import wcag

WHITE = (255, 255, 255)
colours = st.tuples(*[st.integers(0, 255)] * 3)


@pytest.mark.parametrize(
    ("colour", "expected"),
    [("black", 21), ("white", 1), ("#777777", 4.47), ("767676", 4.54), ("red", 3.99), ("blue", 8.59)],
)
def test_ratios_on_white_are_never_rounded_up(colour, expected):
    assert wcag.shown(wcag.ratio(wcag.parse_colour(colour), WHITE)) == expected


@given(colours, colours)
def test_ratio_is_symmetric_and_bounded(first, second):
    assert 1 <= wcag.ratio(first, second) == wcag.ratio(second, first) <= 21.000001


def test_nearest_passing_grey_on_white_is_767676():
    assert wcag.as_hex(wcag.nearest_passing((170, 170, 170), np.array([WHITE]), 4.5)) == "#767676"


@given(colours, colours)
def test_some_colour_passes_aa_on_any_flat_background(foreground, background):
    assert wcag.ratio(wcag.nearest_passing(foreground, np.array([background]), 4.5), background) >= 4.5


def test_no_colour_passes_aaa_on_middle_grey():
    assert wcag.nearest_passing((0, 0, 0), np.array([(120, 120, 120)]), 7) is None


def test_a_varying_background_is_judged_at_its_tenth_percentile():
    greys = np.repeat(np.arange(100, 201)[:, None], 3, axis=1)
    assert wcag.worst_background((0, 0, 0), greys).tolist() == [110, 110, 110]
