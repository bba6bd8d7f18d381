import os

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
