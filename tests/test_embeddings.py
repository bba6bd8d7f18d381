import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import onnx
import pytest
import safetensors.torch
import timm
import torch
from helpers import picture, save
from towers import tiny_tower

from imgml.errors import ImgmlError, UnreadableImage
from imgml.fitting.head import Head, fit_head
from imgml.inference.embedding_cache import VectorStore, exported_once
from imgml.inference.embeddings import Embedder
from imgml.inference.runners import OnnxRunner
from imgml.models.sections import Timm
from imgml.networks.backbone import Backbone, describe
from imgml.networks.eight_bit_dense import quantise_dense_layers
from imgml.networks.siglip import ImageTower

UNIT = np.array([0.6, 0.8], np.float32)


@pytest.fixture(scope="module")
def tower(tmp_path_factory):
    return str(tiny_tower(tmp_path_factory.mktemp("tower")))


def never(*_):
    raise AssertionError("this should have come from the cache")


def test_without_merging_the_tower_is_the_published_one(tower):
    ours = ImageTower(tower, None, merge=0).eval()
    images = torch.from_numpy(np.stack([picture("red", size=(32, 32)), picture("blue", size=(32, 32))]))
    published = ours.vision(images.permute(0, 3, 1, 2) / 127.5 - 1).pooler_output
    assert torch.allclose(ours(images), torch.nn.functional.normalize(published), atol=1e-5)


def test_merging_patches_that_are_the_same_changes_nothing(tower):
    plain, merging = (ImageTower(tower, None, merge).eval() for merge in (0, 0.5))
    for network in (plain, merging):
        network.vision.embeddings.position_embedding.weight.data.zero_()
    image = torch.full((1, 32, 32, 3), 200, dtype=torch.uint8)
    image[:, :8, :16] = 10
    assert torch.allclose(plain(image), merging(image), atol=1e-5)


def test_the_exported_tower_multiplies_bytes_and_stays_close_to_the_published_one(tower):
    embedder = Embedder.tower(tower)
    images = np.stack([picture(colour, size=(32, 32)) for colour in ("red", "green", "blue")])
    exact = ImageTower(tower, None, merge=0).eval()(torch.from_numpy(images)).detach().numpy()
    assert (embedder.runner(images) * exact).sum(axis=1).min() > 0.998
    assert "MatMulInteger" in {node.op_type for node in onnx.load(embedder.graph).graph.node}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_huge_token_or_an_empty_one_costs_the_others_no_precision():
    torch.manual_seed(0)
    layer, tokens = torch.nn.Linear(64, 8, bias=False).requires_grad_(False), torch.randn(1, 3, 64)
    tokens[0, 0, 5], tokens[0, 1] = 1e4, 0
    torch.onnx.export(layer, (tokens,), "dense.onnx", dynamo=False, opset_version=20)
    model = onnx.load("dense.onnx")
    quantise_dense_layers(model.graph)
    onnx.checker.check_model(model, full_check=True)
    found, exact = OnnxRunner(model.SerializeToString())(tokens.numpy())[0], layer(tokens)[0].numpy()
    assert (np.linalg.norm(found - exact, axis=1) <= 0.03 * np.linalg.norm(exact, axis=1)).all()
    [levels] = [weight for weight in model.graph.initializer if weight.data_type == onnx.TensorProto.INT8]
    assert 2 * 255 * int(np.abs(onnx.numpy_helper.to_array(levels)).max()) < 2**15  # What AVX2 can add up.


def test_an_embedding_does_not_depend_on_its_batch(tower):
    runner = Embedder.tower(tower).runner
    images = np.stack([picture(colour, size=(32, 32)) for colour in ("red", "green", "blue")])
    assert np.allclose(runner(images)[1], runner(images[1:2])[0], atol=1e-5)


def test_files_are_cached_by_content_and_an_unreadable_one_says_why(tower, monkeypatch):
    first = Embedder.tower(tower).of_file(save(picture(seed=71), "a.png"))
    shutil.copy("a.png", "renamed.png")
    Path("empty.png").touch()
    monkeypatch.setattr(Embedder, "of_image", never)
    assert np.array_equal(Embedder.tower(tower).of_file("renamed.png"), first)
    with pytest.raises(UnreadableImage, match="empty"):
        Embedder.tower(tower).of_file("empty.png")


def test_a_name_is_read_as_a_caption_would_spell_it(tower):
    embedder = Embedder.tower(tower)
    plain, dressed = embedder.of_names(["dark red", "Dark_RED"])
    assert np.array_equal(plain, dressed)


def test_a_timm_backbone_embeds_images_and_refuses_words():
    Path("net").mkdir()
    Path("net/config.json").write_text(json.dumps({"architecture": "test_resnet"}))
    safetensors.torch.save_file(timm.create_model("test_resnet").state_dict(), "net/model.safetensors")
    embedder = Embedder.backbone("net", size=32)
    assert np.linalg.norm(embedder.of_image(np.asarray(picture()))) == pytest.approx(1)
    with pytest.raises(ImgmlError, match="knows no words"):
        embedder.of_names(["red"])


def test_runs_that_start_together_export_once(tmp_path):
    exports = []
    with ThreadPoolExecutor(4) as pool:
        files = set(pool.map(lambda _: exported_once(tmp_path, lambda: exports.append(1) or b"graph"), range(4)))
    assert len(exports) == 1 and [file.read_bytes() for file in files] == [b"graph"]


def test_an_export_with_one_wrong_byte_is_made_again(tmp_path):
    exported_once(tmp_path, lambda: b"graph").write_bytes(b"grapH")
    (tmp_path / "export.new").write_bytes(b"left by a killed run")
    assert exported_once(tmp_path, lambda: b"graph").read_bytes() == b"graph"
    assert exported_once(tmp_path, never).read_bytes() == b"graph"


def test_a_cache_that_cannot_be_written_costs_only_a_warning(tower, monkeypatch, caplog):
    expected = Embedder.tower(tower).of_file(save(picture(), "a.png"))
    monkeypatch.setenv("IMGML_CACHE", "a.png/cache")
    assert np.array_equal(Embedder.tower(tower).of_file("a.png"), expected)
    assert "IMGML_CACHE" in caplog.text


def test_stores_on_one_file_see_each_other(tmp_path):
    stores = [VectorStore(tmp_path / "vectors") for _ in range(4)]
    stores[0].put("first", UNIT)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: stores[number % 4].put(str(number), UNIT), range(100)))
    assert all(np.allclose(stores[0].get(str(number)), UNIT, atol=1e-3) for number in range(100))


def test_a_damaged_store_starts_afresh(tmp_path):
    (tmp_path / "vectors").write_bytes(b"not a database" * 500)
    store = VectorStore(tmp_path / "vectors")
    assert store.get("a") is None
    assert np.array_equal(store.put("a", UNIT), store.get("a"))


def test_a_damaged_vector_is_not_served(tmp_path):
    (store := VectorStore(tmp_path / "vectors")).put("a", UNIT)
    with closing(sqlite3.connect(tmp_path / "vectors")) as connection, connection:
        connection.execute("UPDATE vectors SET vector = zeroblob(4)")
    assert store.get("a") is None


def around(directions, count, seed=0):
    """`count` noisy embeddings near each direction, all with one more part in common, and their classes."""
    targets = np.repeat(np.arange(len(directions)), count)
    points = directions[targets] + np.eye(8)[7] + np.random.default_rng(seed).normal(0, 0.05, (len(targets), 8))
    return points / np.linalg.norm(points, axis=1, keepdims=True), targets


def test_with_no_prior_a_class_with_no_images_is_never_the_answer():
    embeddings, targets = around(np.eye(8)[:2], 5)
    probabilities = fit_head(embeddings, targets, 3).probabilities(around(np.eye(8)[:3], 5, seed=1)[0])
    assert probabilities[:10].argmax(axis=1).tolist() == targets.tolist()
    assert probabilities[:, 2].max() < 1e-3


def test_images_correct_misleading_names_and_spare_the_class_that_has_none():
    prior = Head.from_names(np.eye(8, dtype=np.float32)[[1, 0, 2]], scale=10)
    head = fit_head(*around(np.eye(8)[:2], 10), 3, prior)
    embeddings, targets = around(np.eye(8)[:3], 10, seed=1)
    assert head.probabilities(embeddings).argmax(axis=1).tolist() == targets.tolist()


def test_a_class_gets_the_sum_of_its_rows():
    head = Head(np.zeros((4, 2)), np.zeros(4), np.array([0, 0, 0, 1]))
    assert head.probabilities(UNIT).tolist() == [0.75, 0.25]


def test_a_lone_class_wins_its_own_images_from_a_wider_class_that_has_none():
    axes = np.eye(8, dtype=np.float32)
    prior = Head.from_names(axes[[0, 1, 6]], scale=100)  # The last name matches nothing.
    special, ordinary, other = axes[0] + axes[2], axes[0] + axes[3], axes[1]
    embeddings, _ = around(np.array([special]), 8)
    head = fit_head(embeddings, np.full(8, 2), 3, prior, whiten=True)
    answers = head.probabilities(around(np.array([special, ordinary, other]), 20, seed=1)[0]).argmax(axis=1)
    assert (answers[:20] == 2).mean() > 0.7
    assert answers[20:].tolist() == [0] * 20 + [1] * 20


def test_pooled_leaves_out_a_third_of_a_mobilenet():
    def weights(name):
        return sum(w.numel() for w in Backbone(Timm(backbone=name), describe(name), 64, 2, False).parameters())

    assert weights("mobilenetv3_large_100") - weights("mobilenetv3_large_100:pooled") == 961 * 1280 + 2 * 320
    with pytest.raises(ImgmlError, match="only a MobileNet"):
        weights("test_resnet:pooled")
