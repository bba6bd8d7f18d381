"""`scrape` against a requests and Beautiful Soup loop, on loopback hosts that are slow to answer."""

import asyncio
import io
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

from harness import Bench, timed

HOSTS = 20


def scrape(bench: Bench) -> None:
    photos = [path.read_bytes() for path in sorted((bench.data / "grocery" / "train").rglob("*.jpg"))[::2][:1000]]
    with _hosts(photos, latency=0.1) as pages:
        runs = [bench.imgml("scrape", *pages, "--out", bench.scratch / f"scraped-{run}") for run in range(3)]
        peer = timed(sys.executable, __file__, bench.scratch / "looped", *pages)
    ours = sorted(runs, key=lambda run: run.seconds)[1]
    bench.report(
        f"`scrape`, 1,000 photos on {HOSTS} hosts that answer in 100 ms",
        f"{_count(bench.scratch / 'scraped-0'):,} kept in {ours.seconds:.1f} s",
        f"requests and Beautiful Soup: {_count(bench.scratch / 'looped'):,} saved in {peer.seconds:.0f} s",
        peer.seconds / ours.seconds,
    )


def scrape_memory(bench: Bench) -> None:
    for count in (1_000, 10_000):
        with _hosts([_blotches(seed) for seed in range(count)], latency=0) as pages:
            urls = bench.scratch / f"urls-{count}.txt"
            urls.write_text("".join(f"{page}{number}.jpg\n" for page in pages for number in range(count // HOSTS)))
            ours = bench.imgml("scrape", urls, "--out", out := bench.scratch / f"listed-{count}")
        result = f"{_count(out):,} kept in {ours.seconds:.1f} s, {ours.peak_megabytes:.0f} MB"
        bench.report(f"`scrape`, a list of {count:,} URLs", result)


def _count(folder: Path) -> int:
    return len(list(folder.glob("*.jpg")))


def _blotches(seed: int) -> bytes:
    import random

    from PIL import Image

    image = Image.frombytes("RGB", (4, 3), random.Random(seed).randbytes(36))
    image.resize((160, 120), Image.Resampling.BICUBIC).save(buffer := io.BytesIO(), "JPEG")
    return buffer.getvalue()


@contextmanager
def _hosts(photos: list[bytes], latency: float) -> Iterator[list[str]]:
    """Each host's gallery page. A host is a port, because macOS has only one loopback address."""
    os.environ["no_proxy"] = "127.0.0.1"
    loop = asyncio.new_event_loop()
    servers = [loop.run_until_complete(_host(photos[number::HOSTS], latency)) for number in range(HOSTS)]
    (thread := threading.Thread(target=loop.run_forever)).start()
    try:
        yield [f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/" for server in servers]
    finally:
        for server in servers:
            loop.call_soon_threadsafe(server.close)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()


async def _host(photos: list[bytes], latency: float) -> asyncio.Server:
    """Far lighter than http.server, which would take the processor from what is being timed."""
    files = {f"/{number}.jpg": ("image/jpeg", photo) for number, photo in enumerate(photos)}
    files["/"] = "text/html", "".join(f'<img src="{path}" alt="A photo">' for path in files).encode()
    files["/robots.txt"] = "text/plain", b"User-agent: *\nDisallow: /private/\n"

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while request := await reader.read(65536):
            kind, body = files[request.split()[1].decode()]
            await asyncio.sleep(latency)
            head = f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n"
            writer.write(head.encode() + body)
        writer.close()

    return await asyncio.start_server(answer, "127.0.0.1")


def _peer(out: Path, pages: list[str]) -> None:
    """The loop that tutorials teach, with connections kept open. It checks nothing, and reads no robots.txt."""
    import requests
    from bs4 import BeautifulSoup

    out.mkdir()
    with requests.Session() as session:
        for number, page in enumerate(pages):
            soup = BeautifulSoup(session.get(page, timeout=60).text, "html.parser")
            for position, image in enumerate(soup.find_all("img")):
                content = session.get(urljoin(page, image["src"]), timeout=60).content
                (out / f"{number}-{position}.jpg").write_bytes(content)


if __name__ == "__main__":
    _peer(Path(sys.argv[1]), sys.argv[2:])
