"""What the tests of `label` share."""

import csv
import time
import uuid
from pathlib import Path

import httpx
import numpy as np
import pytest
from helpers import COLOURS, picture, save

from imgml.data.dataset import read_dataset
from imgml.data.decode import decode, flatten
from imgml.label import advisers


class ColourEmbedder:
    """Stands in for a pretrained backbone, which would need the hub: an image is its mean colour."""

    @classmethod
    def backbone(cls, name, size, limits):
        return cls()

    def of_image(self, image):
        vector = np.append(flatten(image).mean(axis=(0, 1)) - 93, 1).astype(np.float32)
        return vector / np.linalg.norm(vector)

    def of_file(self, path):
        return self.of_image(decode(path))


@pytest.fixture(autouse=True)
def colour_embedder(monkeypatch):
    monkeypatch.setattr(advisers, "Embedder", ColourEmbedder)


def flat_colours(count, labelled=0, folder="d"):
    """`red-0.png` and so on. The first `labelled` of each colour have rows."""
    for offset, colour in enumerate(COLOURS):
        for number in range(count):
            save(picture(colour, 1000 * offset + number), f"{folder}/{colour}-{number}.png")
    if labelled:
        write_rows({f"{colour}-{number}.png": colour for colour in COLOURS for number in range(labelled)}, folder)
    return Path(folder)


def write_rows(labels, folder="d", header="path,label"):
    with open(f"{folder}/labels.csv", "w", newline="", encoding="utf-8") as file:
        rows = [[path, *cells.split(",")] for path, cells in labels.items()]
        csv.writer(file).writerows([header.split(","), *rows])


def rows(file="d/labels.csv"):
    with open(file, newline="", encoding="utf-8") as stream:
        return {row["path"]: row for row in csv.DictReader(stream)}


def labels(data="d"):
    """As every other verb reads them."""
    folder = Path(data) if Path(data).is_dir() else Path("d")
    return {Path(s.path).resolve().relative_to(folder.resolve()).as_posix(): s.label for s in read_dataset(data)}


def eventually(condition):
    for _ in range(3000):
        if result := condition():
            return result
        time.sleep(0.02)
    raise AssertionError("it never happened")


def client_of(address):
    base, _, token = address.strip().partition("/?token=")
    return httpx.Client(base_url=base, headers={"authorization": f"Bearer {token}"}, trust_env=False, timeout=60)


class Tab:
    """Speaks to the server as the page does."""

    def __init__(self, address):
        self.http, self.id = client_of(address), uuid.uuid4().hex

    def post(self, path, body):
        return self.http.post(f"/api/{path}", json=body).raise_for_status().json()

    def cards(self, **hand):
        return self.post("next", {"tab": self.id, **hand})["cards"]

    def pile(self, kind, label=""):
        return [card["path"] for card in self.post("pile", {"kind": kind, "label": label})["cards"]]

    def status(self):
        return self.http.get("/api/session").json()["status"]

    def act(self, **action):
        action = {"id": uuid.uuid4().hex, **action}
        assert self.post("save", [action])["refused"] == {}
        return action["id"]

    def say(self, image, label="", kind="label", **action):
        return self.act(verdicts=[{"image": image, "kind": kind, "label": label}], **action)
