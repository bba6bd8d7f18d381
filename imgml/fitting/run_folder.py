"""The folder that a run owns: claiming it, finding one to resume, and publishing the finished model in it."""

import logging
import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from imgml.data.types import PathLike
from imgml.data.whole_files import blamed_on, claimed, draft_of
from imgml.errors import ImgmlError, listed
from imgml.models.folder import CHECKPOINT, UNFINISHED, unfinished_verb
from imgml.models.layers import Request
from imgml.models.registry import MANIFEST, RUNS

log = logging.getLogger(__name__)
_LOCK, _STAGING = ".lock", ".staging"
_OURS = {_LOCK, _STAGING, draft_of(Path(CHECKPOINT)).name, ".DS_Store"}


@contextmanager
def for_run(verb: str, out: PathLike | None, resume: bool, request: Request) -> Iterator[Path]:
    """The folder that `train` or `tune` works in, held against other runs."""
    folder = Path(out) if out else _newest_unfinished_run(verb) if resume else _new_run_folder(request.resolve().model)
    with _claimed(verb, folder, resume):
        try:
            yield folder
        except (KeyboardInterrupt, OSError) as error:
            if unfinished_verb(folder):
                what = "stopped" if isinstance(error, OSError) else "interrupted"
                log.warning("%s. To go on: imgml %s --resume --out %s", what, verb, shlex.quote(str(folder)))
            raise


def _new_run_folder(name: str) -> Path:
    RUNS.mkdir(exist_ok=True)
    taken = [run.name.removeprefix(f"{name}-") for run in RUNS.glob(f"{name}-*")]
    for number in count(1 + max((int(suffix) for suffix in taken if suffix.isdecimal()), default=0)):
        with suppress(FileExistsError):
            (folder := RUNS / f"{name}-{number}").mkdir()
            break
    return folder


def _newest_unfinished_run(verb: str) -> Path:
    if not (checkpoints := list(RUNS.glob(f"*/{UNFINISHED[verb]}"))):
        raise ImgmlError(f"there is no unfinished run in ./{RUNS} to resume. Name its folder with --out.")
    return max(checkpoints, key=os.path.getmtime).parent


@contextmanager
def _claimed(verb: str, folder: Path, resume: bool) -> Iterator[None]:
    """Hold the folder against other runs. If the run leaves nothing in it, it is removed."""
    if folder.exists() and not folder.is_dir():
        raise ImgmlError(f"--out '{folder}' is a file, not a folder.")
    if (folder / MANIFEST).exists():
        raise ImgmlError(f"'{folder}' already holds a finished model. Choose another --out.")
    if (unfinished := unfinished_verb(folder)) not in (None, verb):
        raise ImgmlError(f"'{folder}' holds an unfinished run of '{unfinished}'. Choose another --out.")
    others = sorted(path.name for path in folder.glob("*") if path.name not in _OURS)
    if others and not unfinished:
        raise ImgmlError(f"'{folder}' holds other files ({listed(others, most=3)}). Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with claimed(folder / _LOCK, folder):
            if unfinished and not resume:
                raise ImgmlError(f"'{folder}' holds an unfinished run. Add --resume to go on, or choose another --out.")
            yield
    finally:
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """Write the model in the folder that this yields. model.json, which marks a model as whole, moves in last."""
    staging = folder / _STAGING
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        with blamed_on(folder, staging):
            yield staging
        for file in filter(Path.is_file, staging.rglob("*")):
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())
        for path in sorted(staging.iterdir(), key=lambda path: path.name == MANIFEST):
            shutil.rmtree(folder / path.name, ignore_errors=True)
            path.replace(folder / path.name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    for marker in UNFINISHED.values():
        (folder / marker).unlink(missing_ok=True)
