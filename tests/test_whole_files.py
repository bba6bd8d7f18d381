import errno
import os
import subprocess
import time
from pathlib import Path

import pytest
from helpers import command, imgml

from imgml.data.dataset import read_dataset
from imgml.data.whole_files import replacing


@pytest.mark.parametrize("locked", [False, True])
def test_a_write_that_fails_names_the_file_and_leaves_it_as_it_was(locked):
    (file := Path("notes.txt")).write_text("before")
    with pytest.raises(OSError, match=r"No space.*notes\.txt"), replacing(file, locked) as stream:
        stream.write(b"aft")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert (os.listdir(), file.read_text()) == (["notes.txt"], "before")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_a_private_file_stays_private():
    (file := Path("notes.txt")).touch(0o600)
    with replacing(file) as stream:
        stream.write(b"after")
    assert (file.stat().st_mode & 0o777, file.read_text()) == (0o600, "after")


@pytest.mark.parametrize("made_before", [False, True])
def test_augment_holds_its_folder_and_a_rerun_clears_up_after_a_kill(made_before):
    if made_before:
        os.mkdir("d")
    generate = ("augment", "--generate", "digits", "--out", "d", "--count")
    with subprocess.Popen(command(*generate, 10**7)) as first:
        try:
            while not any(Path().rglob("*.png")):
                assert first.poll() is None
                time.sleep(0.05)
            second = imgml(*generate, 3)
        finally:
            first.kill()
    assert second.returncode == 2 and "another run is using 'd'" in second.stderr
    assert imgml("predict", "d", "--model", "digits").returncode == 2  # What was half written is not taken for data.
    assert imgml(*generate, 3).returncode == 0
    assert len(read_dataset("d")) == len(list(Path().rglob("*.png"))) == 3
    assert os.listdir() == ["d"]
