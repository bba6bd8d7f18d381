import os

import pytest
from helpers import TINY, colour_dataset
from hypothesis import settings

from imgml.train import train

# Two processes run the tests, and PyTorch's threads would spin against each other.
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    os.environ["IMGML_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("IMGML_MODEL", None)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def colours(tmp_path_factory):
    """Class folders red/, green/ and blue/, of 20 images each."""
    return colour_dataset(tmp_path_factory.mktemp("colours"), 20)


@pytest.fixture(scope="session")
def model(colours, tmp_path_factory, private_environment):
    """A classifier that has learnt `colours`."""
    return train(colours, out=tmp_path_factory.mktemp("runs") / "colours", settings=TINY)
