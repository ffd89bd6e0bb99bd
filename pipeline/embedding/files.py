"""Finding a model's files: in a folder, in the hub's cache, or by downloading them once."""

from dataclasses import dataclass
from pathlib import Path

from schemas.errors import ModelError

_WEIGHTS = "onnx/model_quantized.onnx"


@dataclass(frozen=True, slots=True)
class ModelFiles:
    weights: Path
    tokenizer: Path


def find_files(model: str) -> ModelFiles:
    return ModelFiles(_fetch(model, _WEIGHTS), _fetch(model, "tokenizer.json"))


def _fetch(model: str, name: str) -> Path:
    local = Path(model).expanduser() / name
    if local.is_file():
        return local
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(model, name)
        return Path(cached if isinstance(cached, str) else hf_hub_download(model, name))
    except Exception as error:
        raise ModelError(
            f"the embedding model {model} is not on this machine and could not be downloaded "
            f"({type(error).__name__}): connect once, or set SALIENCE_MODEL to a folder that has it"
        ) from error
