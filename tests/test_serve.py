import io
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pytest
from helpers import command, picture, save
from labelling import client_of, colour_embedder  # noqa: F401
from PIL import Image

import imgml
from imgml.data.decode import Limits
from imgml.errors import ImgmlError
from imgml.inference.predictor import Predictor
from imgml.label import label
from imgml.serve import serve


@pytest.fixture(scope="module")
def server(model):
    with serve(model, limits=Limits(megapixels=4, megabytes=3)) as running:
        yield running


@pytest.fixture(scope="module")
def http(server):
    return client_of(server.address)


def encoded(image):
    image.save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def test_predict_returns_predicts_row_for_a_body_or_a_form(http, model):
    [row] = imgml.load(model).predict(save(picture("green", 5), "é.png"))
    content = Path("é.png").read_bytes()
    assert row["label"] == "green"
    assert http.post("/predict", files={"image": ("é.png", content)}).json() == row
    assert http.post("/predict", params={"name": "é.png"}, content=content).json() == row
    assert http.post("/predict", content=content).json() == {**row, "path": None}


@pytest.mark.parametrize(
    ("content", "status", "message"),
    [
        (b"", 422, "empty file"),
        (b"<html>", 422, "an HTML page"),
        (encoded(Image.new("1", (3000, 3000))), 422, "--max-megapixels"),
        (bytes(3_000_001), 413, "--max-megabytes"),
        ([bytes(1_000_000)] * 4, 413, "--max-megabytes"),
    ],
    ids=["empty", "html", "pixels", "bytes", "bytes with no stated length"],
)
def test_bad_upload_gets_the_reason(http, content, status, message):
    reply = http.post("/predict", content=content)
    assert reply.status_code == status and message in reply.json()["error"]


def test_large_form_is_never_spooled_to_disk(http, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", None)
    noise = encoded(Image.fromarray(np.random.default_rng(0).integers(256, size=(800, 800, 3), dtype=np.uint8)))
    assert len(noise) > 1.5e6 and "label" in http.post("/predict", files={"image": noise}).json()


def test_work_past_the_queue_is_turned_away_and_the_place_comes_back(model, monkeypatch):
    started, go_on, answer = threading.Event(), threading.Event(), Predictor.answer
    monkeypatch.setattr(Predictor, "answer", lambda *own: (started.set(), go_on.wait(60), answer(*own))[-1])
    with serve(model, max_queue=1) as server, ThreadPoolExecutor() as pool:
        http, content = client_of(server.address), encoded(picture())
        first = pool.submit(http.post, "/predict", content=content)
        started.wait(60)
        refused = http.post("/predict", content=content)
        go_on.set()
        assert (refused.status_code, refused.headers["retry-after"], first.result().status_code) == (503, "1", 200)
        assert http.post("/predict", content=content).json()["label"] == "red"


@pytest.mark.parametrize("path", ["/", "/static/base.css", "/api/model", "/predict", "/nowhere"])
@pytest.mark.parametrize("token", ["", "0" * 32, "é"])
def test_request_without_the_token_is_refused(http, path, token):
    assert http.get(path, params={"token": token}, headers={"authorization": ""}).status_code == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "other.example"}, 403),
        ({"host": "localhost.other.example"}, 403),
        ({"host": "192.0.2.1"}, 403),
        ({"host": "[bad"}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "localhost:9000", "origin": "http://localhost:9000"}, 200),  # Through an SSH tunnel.
    ],
)
def test_foreign_host_or_origin_is_refused_even_with_the_token(http, headers, status):
    assert http.get("/", headers=headers).status_code == status


def test_on_a_network_the_address_is_one_that_a_phone_can_use(model, server):
    assert server.address.startswith("http://127.0.0.1:")
    with serve(model, host="0.0.0.0") as wide:
        address = httpx.URL(wide.address)
        http = client_of(str(address.copy_with(host="127.0.0.1")))
        assert address.host != "0.0.0.0" and wide.token != server.token
        assert http.get("/", headers={"host": "192.168.1.20:8000"}).status_code == 200
        assert http.get("/", headers={"host": "other.example"}).status_code == 403


def test_port_in_use_is_named(model, server):
    with pytest.raises(ImgmlError, match=r"port \d+: .*Choose another --port"):
        serve(model, port=httpx.URL(server.address).port)


def test_labelling_page_serves_the_datasets_images_and_no_other_file():
    save(picture(), "d/a.png")
    Path("d/notes.txt").write_text("private")
    Path("d/labels.csv").write_text("path,label\nnotes.txt,x\n")
    with label("d") as server:
        http = client_of(server.address)
        assert http.get("/image/0").headers["content-type"] == "image/png"
        assert http.get("/image/0", headers={"authorization": ""}).status_code == 403
        for path in ("/image/1", "/image/2", "/image/-1", "/image/notes.txt", "/static/%2e%2e/guard.py", "/labels.csv"):
            assert (reply := http.get(path)).is_client_error and "private" not in reply.text


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_command_prints_only_its_address_on_stdout_and_a_qr_code_on_stderr(model):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command("serve", "--model", model, "--top", 2), **pipes) as process:
        try:
            row = client_of(process.stdout.readline()).post("/predict", content=encoded(picture("blue"))).json()
            process.send_signal(signal.SIGINT)
            stdout, stderr = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (row["label"], len(row["top"])) == ("blue", 2)
    assert (process.returncode, stdout) == (130, "") and "▀" in stderr and "Traceback" not in stderr
