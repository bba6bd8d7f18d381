import os
import threading

import pytest

from imgml import parallel


@pytest.mark.parametrize(
    ("quota", "expected"), [("150000 100000\n", 2), ("10000 100000\n", 1), ("max 100000\n", 64), (None, 64)]
)
def test_a_container_gets_threads_for_its_quota_and_not_for_its_host(quota, expected, tmp_path, monkeypatch):
    monkeypatch.delenv("IMGML_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(parallel, "_CONTAINER_QUOTA", file := tmp_path / "cpu.max")
    if quota:
        file.write_text(quota)
    assert parallel.cores() == expected


@pytest.mark.parametrize("most", [1, 3, 16])
def test_chunks_hold_every_item_once_and_in_order(most):
    sizes = []
    results = parallel.ordered_map_in_chunks(lambda chunk: sizes.append(len(chunk)) or chunk, range(3000), most, 4)
    assert list(results) == list(range(3000))
    assert max(sizes) <= most


def test_a_chunk_does_not_wait_for_items_that_have_not_come():
    answered = threading.Event()

    def items():
        yield "first"
        yield answered.wait(60)

    results = parallel.ordered_map_in_chunks(list, items(), most=16)
    assert next(results) == "first"
    answered.set()
    assert list(results) == [True]
