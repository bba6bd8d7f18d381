"""Small web sites on loopback.

with serve_folder("photos") as site:  # photos/red/*.png, photos/blue/*.png
    scrape([f"red={site.url}/red/", f"blue={site.url}/blue/"], "data")
"""

import asyncio
import csv
import io
import mimetypes
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlsplit

import numpy as np
import pytest
from PIL import Image

from imgml.data.labels import read_labels
from imgml.data.walk import find_images
from imgml.scrape import pacing


@dataclass
class Answer:
    body: object = b""
    """Bytes, text, or an iterator of bytes to send with no length."""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    query: dict
    headers: object


class Site:
    """`site[path]` is an Answer, its body, or a function from a Request to either. Text is sent as HTML."""

    def __init__(self, answers=()):
        self.answers, self.requests = dict(answers), []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def __setitem__(self, path, answer):
        self.answers[path] = answer

    def gallery(self, path, images):
        """Serve `images`, each an answer by its path, and a page that shows them. Gives the page's URL."""
        self.answers |= images
        self[path] = "".join(f'<img src="{image}" alt="{escape(Path(image).stem)}">' for image in images)
        return self.url + path

    def asked(self, part=""):
        """The paths asked for, in order, that hold `part`."""
        return [request.path for request in self.requests if part in request.path]


def serve_folder(folder):
    """A site with a page for each folder, at / and /NAME/, that shows its images and links to the folders in it."""
    site, root = Site(), Path(folder)
    images = [Path(image) for image in find_images(str(root))]
    for here in (root, *(path for path in root.rglob("*") if path.is_dir())):
        page = quote("".join(f"/{part}" for part in here.relative_to(root).parts) + "/")
        site.gallery(page, {page + quote(image.name): image.read_bytes() for image in images if image.parent == here})
        site.answers[page] += "".join(
            f'<a href="{quote(sub.name)}/">more</a>' for sub in here.iterdir() if sub.is_dir()
        )
    return site


class Overlap:
    """Counts the requests that are open at once. Each waits until `expected` are, and then a little for any more."""

    def __init__(self, expected):
        self.most, self._open, self._together = 0, [], threading.Barrier(expected, timeout=20)

    def answer(self, body):
        def answer(request):
            self._open.append(request)
            self._together.wait()
            time.sleep(0.02)
            self.most = max(self.most, len(self._open))
            self._open.pop()
            return body

        return answer


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        path, site = self.path.partition("?")[0], self.server.site
        request = Request(path, dict(parse_qsl(urlsplit(self.path).query)), self.headers)
        site.requests.append(request)
        answer = site.answers.get(path, Answer(status=404))
        answer = answer(request) if callable(answer) else answer
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        body, kind = answer.body, mimetypes.guess_type(path)[0] or "application/octet-stream"
        if isinstance(body, str):
            body, kind = body.encode(), "text/html; charset=utf-8"
        length = {"Content-Length": len(body)} if isinstance(body, bytes) else {"Connection": "close"}
        self.send_response(answer.status)
        for name, value in {"Content-Type": kind, **length, **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [body] if isinstance(body, bytes) else body:
            self.wfile.write(chunk)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(monkeypatch):
    """An empty site, no proxy, and no waiting between retries."""
    monkeypatch.setattr(pacing, "FIRST_BACKOFF", 0)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("IMGML_CONTACT", raising=False)
    with Site() as site:
        yield site


@pytest.fixture
def waits(monkeypatch):
    """The pauses that gates make, on a clock that they move."""
    waited, real_sleep = [], asyncio.sleep

    async def sleep(seconds):
        waited.append(seconds)
        await real_sleep(0)

    monkeypatch.setattr(pacing, "monotonic", lambda: sum(waited))
    monkeypatch.setattr(pacing, "sleep", sleep)
    return waited


def photo(seed, size=(120, 90), kind="JPEG", **options):
    """The bytes of a picture that is unlike that of any other seed."""
    coarse = np.random.default_rng(seed).integers(256, size=(3, 4, 3), dtype=np.uint8)
    return encoded(Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC), kind, **options)


def photos(seeds, folder=""):
    return {f"{folder}/{seed}.jpg": photo(seed) for seed in seeds}


def encoded(image, kind="PNG", **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def redirect(to):
    return Answer(status=302, headers={"Location": to})


def rows(out="out"):
    """The rows of labels.csv, by the last part of their URL."""
    return {row.get("url", "").rpartition("/")[2]: row for row in read_labels(Path(out, "labels.csv")).rows.values()}


def outcomes(out="out", column="outcome"):
    """A column of scraped-urls.csv, by the last part of each URL."""
    with Path(out, "scraped-urls.csv").open(encoding="utf-8", newline="") as file:
        return {row["url"].rpartition("/")[2]: row[column] for row in csv.DictReader(file)}


def files(out="out"):
    return sorted(Path(image).name for image in find_images(out))
