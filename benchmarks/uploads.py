"""Serves a model, and posts it every photo under a folder, two at a time: python uploads.py FOLDER MODEL"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from imgml.serve import serve

folder, model = sys.argv[1:]
with serve(model) as server, httpx.Client(trust_env=False) as client, ThreadPoolExecutor(2) as pool:
    address = server.address.replace("/?", "/predict?")

    def post(photo: Path) -> None:
        client.post(address, content=photo.read_bytes()).raise_for_status()

    list(pool.map(post, Path(folder).rglob("*.jpg")))
