"""Keeps libraries from reporting usage."""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")


@contextmanager
def no_telemetry() -> Iterator[None]:
    """Wrap a first import. The libraries read these switches once, so the user's environment is put back after."""
    added = [name for name in _SWITCHES if name not in os.environ]
    os.environ.update(dict.fromkeys(added, "1"))
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


@functools.cache
def onnxruntime() -> Any:
    """The library, imported so that it sends nothing."""
    with no_telemetry():
        import onnxruntime

        onnxruntime.disable_telemetry_events()
    return onnxruntime
