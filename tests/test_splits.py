import hashlib
import shutil
from collections import Counter

import numpy as np
from helpers import colour_dataset, picture, save
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from imgml.data.cache import ImageCache
from imgml.data.dataset import read_dataset
from imgml.data.decode import decode
from imgml.data.duplicates import CopyFinder, thumbnail
from imgml.data.splits import assign_splits
from imgml.data.survey import survey
from imgml.data.types import Sample


def split(labels, groups=None, may_join=frozenset({"val", "test"})):
    samples = [Sample(str(number), label) for number, label in enumerate(labels)]
    hashes = [hashlib.sha256(sample.path.encode()).hexdigest() for sample in samples]
    return assign_splits(samples, hashes, groups or [[i] for i in range(len(labels))], [may_join] * len(labels))


def surveyed(folder="d"):
    return survey([read_dataset(folder)], by_class=True)


def test_splits_are_80_10_10_and_adding_images_moves_none():
    before, after = split("ab" * 2000), split("ab" * 2500)
    assert after[:4000] == before
    assert np.allclose([Counter(before)[name] / 4000 for name in ("train", "val", "test")], [0.8, 0.1, 0.1], atol=0.02)


@given(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=40))
def test_each_class_fills_training_then_validation_then_test(labels):
    splits = split(labels)
    for label, count in Counter(labels).items():
        found = {part for own, part in zip(labels, splits, strict=True) if own == label}
        assert found == set(["train", "val", "test"][:count])


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 12)), min_size=1, max_size=40))
def test_a_group_stays_together(rows):
    groups = [[i for i, row in enumerate(rows) if row[1] == group] for group in {group for _, group in rows}]
    splits = split([label for label, _ in rows], groups)
    assert all(len({splits[i] for i in members}) == 1 for members in groups)


def test_a_given_part_is_not_made_again():
    assert set(split("ab" * 100, may_join=frozenset({"val"}))) == {"train", "val"}


def test_resized_and_recompressed_copies_stay_with_their_original():
    colour_dataset("d", 30, colours=["red"])
    for number in range(30):
        save(Image.open(f"d/red/{number}.png").resize((64, 48)), f"d/red/{number}.jpg", quality=80)
    found = surveyed()
    assert sorted(map(len, found.copies)) == [2] * 30
    assert all(first.sample.split == second.sample.split for first, second in found.copies)


def test_pictures_from_a_fixed_camera_are_not_copies():
    for number in range(40):
        image = picture(size=(300, 300))
        image.putpixel((number, number), (0, 0, 0))
        save(image, f"d/ok/{number}.png")
    assert {record.sample.split for record in surveyed().records} == {"train", "val", "test"}


def test_summary_names_imbalance_and_an_image_under_two_labels():
    colour_dataset("d", 20, colours=["red"])
    colour_dataset("d", 2, colours=["blue"])
    shutil.copy("d/red/0.png", "d/blue/odd.png")
    summary = "\n".join(surveyed().summary(by_class=True))
    assert "imbalanced: 'red'" in summary
    assert "odd.png is 'blue'" in summary
    assert "0.png is 'red'" in summary


def test_labels_by_a_model_are_only_trained_on(tmp_path):
    colour_dataset("d", 40, colours=["red"])
    rows = "".join(f"red/{number}.png,red,model\n" for number in range(30))
    (tmp_path / "d/labels.csv").write_text("path,label,labelled_by\n" + rows)
    assert {r.sample.split for r in surveyed().records if r.sample.labelled_by == "model"} == {"train"}


def test_cache_keeps_what_fits():
    cache, image = ImageCache(gigabytes=30_000 / 1e9), np.asarray(picture())
    cache.put("first", image)
    cache.put("second", image)
    assert np.array_equal(cache.get("first"), image)
    assert cache.get("second") is None


def test_small_rough_jpeg_is_still_a_copy():
    coarse = np.random.default_rng(0).integers(256, size=(6, 8, 3), dtype=np.uint8)
    original = Image.fromarray(coarse).resize((320, 240), Image.Resampling.BICUBIC)
    rough = decode(save(original.resize((128, 96)), "rough.jpg", quality=50))
    assert CopyFinder([thumbnail(np.asarray(original))]).copies_of(thumbnail(rough)).tolist() == [0]
