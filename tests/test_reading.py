import itertools
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import banner, imgml, save
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

import imgml as package
from imgml.augment import generate
from imgml.data.types import Sample
from imgml.errors import ImgmlError
from imgml.evaluate import evaluate
from imgml.tasks import Answer, Outcome, ctc
from imgml.tasks.read import Read
from imgml.tasks.text_views import Glyphs, Line
from imgml.train import train


def line(text, colour="black", page="white", size=26):
    return banner(
        colour, page, text, size, (round(0.72 * size * len(text)) + 16, size * 8 // 5), position=(8, size // 5)
    )


def read(model, image, **options):
    [row] = package.load(model, **options).predict(image)
    return row


def decoded(frames, **options):
    """Decode frames of probabilities for blank, 0, O and o."""
    return Read(tuple("0Oo")).with_options(**options).decode(None, [], [np.array(frames)])


def every_path(frames):
    for path in itertools.product(range(frames.shape[1]), repeat=len(frames)):
        spelt = tuple(code for code, _ in itertools.groupby(path) if code)
        yield spelt, frames[np.arange(len(frames)), path].prod()


random_frames = st.builds(
    lambda seed, count: np.random.default_rng(seed).dirichlet(np.ones(3), count),
    st.integers(0, 9999),
    st.integers(1, 5),
)


@given(random_frames)
def test_probability_is_the_sum_over_every_path(frames):
    totals = Counter()
    for spelt, chance in every_path(frames):
        totals[spelt] += chance
    assert all(ctc.probability(frames, spelt) == pytest.approx(total) for spelt, total in totals.items())


@given(random_frames, st.integers(1, 3), st.integers(0, 1))
def test_constrained_decoding_finds_the_best_path_of_that_length(frames, shortest, more):
    lengths = range(shortest, shortest + more + 1)
    allowed = [(chance, list(spelt)) for spelt, chance in every_path(frames) if len(spelt) in lengths]
    assert ctc.best_path_of_length(frames, lengths) == max(allowed, default=(0, []))[1]


def test_alphabet_applies_before_decoding_so_no_character_is_lost():
    assert decoded([[0.09, 0.01, 0.9, 0]]).label == "O"
    assert decoded([[0.09, 0.01, 0.9, 0]], alphabet="0").label == "0"


def test_ignore_case_adds_the_two_cases_up():
    answer = decoded([[0, 0.4, 0.3, 0.3]], ignore_case=True)
    assert (answer.label, answer.confidence) == ("o", pytest.approx(0.6))
    assert decoded([[0, 0.1, 0, 0.9]], ignore_case=True, alphabet="0O").label == "O"


@pytest.mark.parametrize(("options", "message"), [({"alphabet": "0x"}, "'x'"), ({"length": "many"}, "like 5 or 4-6")])
def test_impossible_option_is_refused(options, message):
    with pytest.raises(ImgmlError, match=message):
        decoded([[1, 0, 0, 0]], **options)


def test_character_accuracy_and_confusions():
    pairs = [("abcd", "abcd"), ("ab0d", "abOd"), ("ab", "a")]
    scores = Read().metrics([Outcome(Sample("", truth), Answer(answer, 1)) for truth, answer in pairs])
    assert scores["char_accuracy"] == 0.8
    assert [(pair["truth"], pair["answer"]) for pair in scores["confused"]] == [("0", "O"), ("b", "")]


@pytest.mark.parametrize(
    ("model", "text"),
    [
        ("captcha", "ABCCDE"),
        ("captcha", "h7Rq2Ta9Fd4gE3nB8y"),
        ("digits", "1100"),
        ("digits", "007.50"),
        ("digits", "4"),
    ],
)
def test_shipped_models_read_doubled_characters_at_any_length_in_either_polarity(model, text):
    positive, negative = read(model, line(text)), read(model, ImageOps.invert(line(text)))
    assert positive["label"] == text
    assert positive == negative


def test_white_text_on_transparency_is_read():
    assert read("digits", line("2048", "white", None))["label"] == "2048"


def test_digits_of_six_by_eight_pixels():
    tiny = [banner(text=d, size=40, extent=(30, 40), position=(2, -3)).resize((6, 8), Image.BOX) for d in "0123456789"]
    assert "".join(row["label"] for row in package.load("digits").predict(tiny)) == "0123456789"


def test_number_in_a_wide_margin():
    assert read("digits", banner(text="3517", extent=(600, 400), position=(300, 200)))["label"] == "3517"


@pytest.mark.parametrize("model", ["captcha", "digits"])
@pytest.mark.parametrize("grain", [0, 4, 25])
@pytest.mark.parametrize("options", [{}, {"length": "4"}])
def test_blank_image_is_never_a_confident_guess(model, grain, options):
    blank = np.random.default_rng(0).normal(180, grain, (40, 120)).clip(0, 255).astype(np.uint8)
    row = read(model, blank, **options)
    assert row["label"] == "" or row["confidence"] < 0.3


def test_shipped_reader_on_the_plain_style():
    assert evaluate(generate("captcha", "d", 100, style="plain", seed=7), "captcha")["accuracy"] >= 0.9


def test_fine_tuning_adds_characters_and_keeps_the_old_ones():
    rng = np.random.default_rng(0)
    for number in range(60):
        text = "".join(rng.choice(list("12K"), 3))
        save(line(text, size=20 + number % 9), f"d/{text}_{number}.png")
    settings = {"train.steps": 80, "train.batch_size": 16, "train.head_learning_rate": 0.02}
    folder = train("d", model="digits", labels_from_names=True, settings=settings)
    assert [read(folder, line(text))["label"] for text in ("K21K", "9057")] == ["K21K", "9057"]


def test_a_reader_in_eight_bits_reads_what_it_does_in_floats(caplog):
    generate("captcha", count=60, out="plain", style="plain")
    settings = {"train.steps": 1, "train.learning_rate": 1e-6, "rehearse": "none"}
    floats, in_bytes = (train("plain", model="captcha", settings=settings | {"train.eight_bit": on}) for on in (0, 1))
    one, other = ([row["label"] for row in package.load(model).predict("plain")] for model in (floats, in_bytes))
    assert sum(map(str.__eq__, one, other)) >= 58
    assert (in_bytes / "model.onnx").stat().st_size < (floats / "model.onnx").stat().st_size / 3
    assert not [record for record in caplog.records if record.name == "root"]


def test_only_a_reader_is_exported_in_eight_bits():
    with pytest.raises(ImgmlError, match="is for a 'reader' network"):
        train(model="contrast", settings={"train.eight_bit": True})


def test_label_too_long_for_its_image_is_refused():
    for number in range(3):
        save(line(str(number)), f"d/{'1' * 30}_{number}.png")
    with pytest.raises(ImgmlError, match="too narrow for its label"):
        train("d", model="digits", labels_from_names=True)


def test_glyph_views_merge_dots_and_drop_specks_and_holes():
    image = line("8 i B")
    image.putpixel((2, 2), (0, 0, 0))
    assert [view.pixels.shape for view in Glyphs()(np.asarray(image))] == [(28, 28, 3)] * 3


def test_command_line_keeps_leading_zeros_and_annotates():
    save(line("0042"), "a.png")
    result = imgml(
        "predict", "a.png", "--model", "digits", "--alphabet", "0-9", "--format", "jsonl", "--annotate", "out"
    )
    assert '"label": "0042"' in result.stdout
    assert Image.open(Path("out/a.png")).width > Image.open("a.png").width


def spread_out(text, lines):
    image = banner(text="     ".join(text), size=20, extent=(700, 90), position=(200, 35))
    for ends in lines:
        ImageDraw.Draw(image).line(ends, "black")
    return image


def test_close_up_is_the_same_size_with_stray_lines_and_narrows_the_gaps():
    lines = [(5, 3, 690, 20), (10, 88, 600, 70)]
    [clean], [lined] = (Line(close_up=True)(np.asarray(spread_out("K7R4", own))) for own in ([], lines))
    assert clean.pixels.shape == lined.pixels.shape
    assert clean.pixels.shape[1] < 0.8 * Line()(np.asarray(spread_out("K7R4", [])))[0].pixels.shape[1]
    assert read("captcha", spread_out("K7R4", lines))["label"] == "K7R4"


def test_close_up_keeps_characters_of_one_pixel_diagonals():
    image = Image.new("RGB", (300, 60), "white")
    for ends in ((100, 25, 100, 35), (160, 25, 170, 35), (160, 35, 170, 25)):  # An I and, far from it, an X.
        ImageDraw.Draw(image).line(ends, "black")
    [view] = Line(close_up=True)(np.asarray(image))
    inked = view.pixels.min(axis=(0, 2)) < 160
    assert [key for key, _ in itertools.groupby(inked)].count(True) == 2
