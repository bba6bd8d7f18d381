"""Fetches pretrained models from the Hugging Face hub, and says so first."""

import logging
from collections.abc import Sequence
from pathlib import Path

from imgml.errors import ImgmlError
from imgml.privacy import no_telemetry

with no_telemetry():
    import huggingface_hub.constants
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, snapshot_download, try_to_load_from_cache

log = logging.getLogger(__name__)

WEIGHTS = "model.safetensors"


class DownloadFailed(ImgmlError):
    pass


def fetch(repository: str, needed: Sequence[str]) -> Path:
    """The folder that holds the repository's weights and the `needed` files. A copy that is whole needs no network."""
    try:
        weights, *others = (try_to_load_from_cache(repository, name) for name in (WEIGHTS, *needed))
        if isinstance(weights, str) and all(isinstance(file, str) for file in others):
            return Path(weights).parent
        # Asked first because it fails at once, where a download tries again and again.
        size = get_hf_file_metadata(hf_hub_url(repository, WEIGHTS)).size or 0
        log.info("downloading %s (%.0f MB) from %s, once", repository, size / 1e6, huggingface_hub.constants.ENDPOINT)
        snapshot_download(repository, allow_patterns=["*.json", "*.model"])
        return Path(huggingface_hub.hf_hub_download(repository, WEIGHTS)).parent
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise DownloadFailed(
            f"'{repository}' is not a folder, and cannot be fetched from the Hugging Face hub "
            f"({(isinstance(error, OSError) and error.strerror) or type(error).__name__}). Try again with a connection."
        ) from None
