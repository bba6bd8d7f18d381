"""Fetches image-text models from the Hugging Face hub, and says so first."""

import logging
from pathlib import Path

from imgml.data.text_files import read_json
from imgml.errors import ImgmlError
from imgml.models.encoders import DEFAULT_TOWER, DownloadFailed
from imgml.privacy import no_telemetry

with no_telemetry():
    import huggingface_hub.constants
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, snapshot_download, try_to_load_from_cache

log = logging.getLogger(__name__)

_WEIGHTS, _SETTINGS = "model.safetensors", "config.json"
_NEEDED = (_WEIGHTS, _SETTINGS, "tokenizer_config.json", "tokenizer.json")
_USUAL_SIZE = 224


def tower_folder(name: str) -> tuple[Path, int]:
    """Where a SigLIP model's files are, and the size of image that it was trained on."""
    folder = Path(name) if Path(name).is_dir() else _fetch(name)
    settings = read_json(folder / _SETTINGS)
    if not isinstance(settings, dict) or settings.get("model_type") != "siglip":
        raise ImgmlError(f"'{name}' is not a SigLIP model. Choose one such as {DEFAULT_TOWER}")
    return folder, settings.get("vision_config", {}).get("image_size", _USUAL_SIZE)


def _fetch(repository: str) -> Path:
    """A copy that is already whole needs no network."""
    try:
        weights, *others = (try_to_load_from_cache(repository, name) for name in _NEEDED)
        if isinstance(weights, str) and all(isinstance(file, str) for file in others):
            return Path(weights).parent
        # Asked first because it fails at once, where a download tries again and again.
        size = get_hf_file_metadata(hf_hub_url(repository, _WEIGHTS)).size or 0
        log.info("downloading %s (%.0f MB) from %s, once", repository, size / 1e6, huggingface_hub.constants.ENDPOINT)
        snapshot_download(repository, allow_patterns=["*.json", "*.model"])
        return Path(huggingface_hub.hf_hub_download(repository, _WEIGHTS)).parent
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise DownloadFailed(
            f"'{repository}' is not a folder, and cannot be fetched from the Hugging Face hub "
            f"({(isinstance(error, OSError) and error.strerror) or type(error).__name__}). Try again with a connection."
        ) from None
