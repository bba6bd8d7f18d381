"""Ordered, bounded work on threads. Pillow, OpenCV and ONNX Runtime release the GIL."""

import math
import os
import queue
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_CONTAINER_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def cores() -> int:
    """How many threads to use: $IMGML_THREADS, else the processors that this process may keep busy."""
    if (asked := os.environ.get("IMGML_THREADS", "")).isdecimal():
        return max(1, int(asked))
    processors = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # A container that is given two cores still sees all of its host's, and a thread for each would fill its memory.
    with suppress(OSError, ValueError):  # There is no such file, or its quota is "max".
        quota, period = map(int, _CONTAINER_QUOTA.read_bytes().split())
        return min(processors, math.ceil(quota / period))
    return processors


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None, ahead: int = 8
) -> Generator[Result, None, None]:
    """Like `map`, with at most `ahead` results a worker waiting, so memory does not grow with `items`.

    `items` is read on a thread of its own: a slow producer, such as a pipe, never holds back a finished result.
    """
    return ordered_map_in_chunks(lambda chunk: [function(*chunk)], items, 1, workers, ahead)


def ordered_map_in_chunks(
    function: Callable[[list[Item]], list[Result]],
    items: Iterable[Item],
    most: int,
    workers: int | None = None,
    ahead: int = 8,
) -> Generator[Result, None, None]:
    """Like `ordered_map`, for a function of up to `most` items. A chunk grows only while it waits for a worker."""
    workers = workers or cores()
    pool = ThreadPoolExecutor(workers)
    pending: queue.SimpleQueue[Future[list[Result]] | BaseException | None] = queue.SimpleQueue()
    room, joining = threading.Semaphore(workers * ahead), threading.Lock()
    newest: list[Item] = []

    def work(waiting: list[Item]) -> list[Result]:
        with joining:
            chunk = waiting.copy()
            waiting.clear()  # So the next item starts another.
        return function(chunk)

    def joins_newest(item: Item) -> bool:
        with joining:
            if has_room := 0 < len(newest) < most:
                newest.append(item)
        return has_room

    def feed() -> None:
        nonlocal newest
        try:
            for item in items:
                if not joins_newest(item):
                    room.acquire()
                    newest = [item]
                    pending.put(pool.submit(work, newest))
            pending.put(None)
        except BaseException as error:
            pending.put(error)

    threading.Thread(target=feed, daemon=True).start()
    try:
        while (head := pending.get()) is not None:
            if isinstance(head, BaseException):
                raise head
            yield from head.result()
            room.release()
    finally:
        pool.shutdown(cancel_futures=True)
        room.release()  # Wakes the feeder, which then finds the pool shut and ends.
