"""Fetches pretrained models from the Hugging Face hub, and says so first."""

import logging
from collections.abc import Sequence
from pathlib import Path

from imgml.data.text_files import read_json
from imgml.errors import ImgmlError
from imgml.models.encoders import DEFAULT_TOWER, DownloadFailed
from imgml.privacy import no_telemetry

with no_telemetry():
    import huggingface_hub.constants
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, snapshot_download, try_to_load_from_cache

log = logging.getLogger(__name__)

WEIGHTS = "model.safetensors"
_SETTINGS = "config.json"
_TOWER_FILES = (_SETTINGS, "tokenizer_config.json", "tokenizer.json")
_USUAL_SIZE = 224


def fetch(repository: str, advice: str, others: Sequence[str] = ()) -> Path:
    """The folder that holds the repository's weights and `others`. A copy that is already whole needs no network."""
    try:
        weights, *rest = (try_to_load_from_cache(repository, name) for name in (WEIGHTS, *others))
        if isinstance(weights, str) and all(isinstance(file, str) for file in rest):
            return Path(weights).parent
        # Asked first because it fails at once, where a download tries again and again.
        size = get_hf_file_metadata(hf_hub_url(repository, WEIGHTS)).size or 0
        log.info("downloading %s (%.0f MB) from %s, once", repository, size / 1e6, huggingface_hub.constants.ENDPOINT)
        if others:
            snapshot_download(repository, allow_patterns=[*others, "special_tokens_map.json", "*.model"])
        return Path(huggingface_hub.hf_hub_download(repository, WEIGHTS)).parent
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        cause = (isinstance(error, OSError) and error.strerror) or type(error).__name__
        raise DownloadFailed(f"cannot get '{repository}' from the Hugging Face hub ({cause}). {advice}") from None


def tower_folder(name: str) -> tuple[Path, int]:
    """Where a SigLIP model's files are, and the size of image that it was trained on."""
    advice = "Try again with a connection." if name == DEFAULT_TOWER else "It is not a folder here either."
    folder = Path(name) if Path(name).is_dir() else fetch(name, advice, _TOWER_FILES)
    settings = read_json(folder / _SETTINGS)
    if not isinstance(settings, dict) or settings.get("model_type") != "siglip":
        raise ImgmlError(f"'{name}' is not a SigLIP model. Choose one such as {DEFAULT_TOWER}")
    return folder, settings.get("vision_config", {}).get("image_size", _USUAL_SIZE)
