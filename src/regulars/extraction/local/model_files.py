"""Where the encoder's files come from: one download or a named folder, converted once to int8."""

import hashlib
import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from regulars.errors import ExtractorUnavailableError

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
WEIGHTS, TOKENIZER = "model.safetensors", "sentencepiece.bpe.model"
WIDTH, LAYERS, HEADS, VOCABULARY = 384, 12, 12, 250_037

_CHECKSUMS = {
    TOKENIZER: "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865",
    WEIGHTS: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
}
_HOW_TO_SUPPLY = (
    f"Put {WEIGHTS} and {TOKENIZER} from https://huggingface.co/{MODEL} in a folder, "
    "and name it as model_dir in agent.toml or in REGULARS_MODEL_DIR."
)


def cache_folder() -> Path:
    """Where Regulars keeps what it can make again: the converted encoder, and what examples taught."""
    if named := os.environ.get("REGULARS_CACHE_DIR"):
        return Path(named)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "regulars"


def converted_model(model_dir: str | None, tuning: Path | None = None) -> Path:
    """A folder that CTranslate2 can load, which the first process to ask for it makes.

    A tuned model lies inside the published one's folder, so that a copy of that folder has both.
    """
    named = model_dir or os.environ.get("REGULARS_MODEL_DIR")
    source = Path(named).expanduser() if named else None
    tuned = f"tuned-{_checksum(tuning)[:12]}" if tuning else ""
    if source and all((source / tuned / name).is_file() for name in ("model.bin", TOKENIZER)):
        return source / tuned
    folder = cache_folder() / (f"encoder-{_fingerprint(source)}" if source else "encoder")
    _prepare(folder, source, None)
    _prepare(folder / tuned, source, tuning)
    return folder / tuned


def download() -> Path:
    """The folder of the published files, checked against their checksums."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        paths = [Path(hf_hub_download(MODEL, name, revision=REVISION)) for name in _CHECKSUMS]
    except Exception as error:  # The hub's client raises whatever its HTTP library does.
        raise ExtractorUnavailableError(
            f"the local model could not be downloaded ({type(error).__name__}). Connect to the internet "
            f"once (480 MB), or supply it yourself. {_HOW_TO_SUPPLY}"
        ) from error
    for path in paths:
        if _checksum(path) != _CHECKSUMS[path.name]:
            raise ExtractorUnavailableError(
                f"the download {path.resolve()} is damaged. Delete it and try again."
            )
    return paths[0].parent


def _prepare(target: Path, source: Path | None, tuning: Path | None) -> None:
    if target.is_dir():
        return
    from filelock import FileLock

    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.is_dir():
                draft = target.with_suffix(".draft")
                draft.mkdir(exist_ok=True)
                _convert(source or download(), tuning, draft)
                draft.rename(target)  # Whole or absent, whenever this process dies.
    except OSError as error:
        raise ExtractorUnavailableError(
            f"the local model cannot be prepared in {target.parent}: {error.strerror}. "
            "Name a writable folder in REGULARS_CACHE_DIR."
        ) from error


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _fingerprint(source: Path) -> str:
    for name in (WEIGHTS, TOKENIZER):
        if not (source / name).is_file():
            raise ExtractorUnavailableError(f"the model folder {source} has no {name}. {_HOW_TO_SUPPLY}")
    stat = (source / WEIGHTS).stat()
    return hashlib.sha256(repr((source.resolve(), stat.st_size, stat.st_mtime_ns)).encode()).hexdigest()[:12]


def _convert(source: Path, tuning: Path | None, target: Path) -> None:
    from safetensors import SafetensorError

    try:
        spec = _bert_spec(source / WEIGHTS, tuning)
    except (SafetensorError, ValueError) as error:
        raise ExtractorUnavailableError(
            f"{source / WEIGHTS} is damaged or belongs to another model. {_HOW_TO_SUPPLY}"
        ) from error
    spec.save(str(target))
    shutil.copyfile(source / TOKENIZER, target / TOKENIZER)


def _bert_spec(path: Path, tuning: Path | None) -> Any:
    """The checkpoint in CTranslate2's layout. Its own converter needs PyTorch and over 1 GB."""
    from ctranslate2 import specs
    from safetensors import safe_open
    from safetensors.numpy import load_file

    changes = load_file(tuning) if tuning else {}

    def read(name: str, rows: slice = slice(None)) -> Any:
        # Opened for each read, as mapped pages count as memory for as long as the file is open.
        with safe_open(path, "np") as file:
            published = file.get_slice(name)[rows]
        return published + changes[name] * changes[f"{name}.step"] if name in changes else published

    def quantise(layer: Any, blocks: Any) -> None:
        weights, scales = [], []
        for block in blocks:
            scales.append(127 / np.maximum(np.abs(block).max(axis=1), 1e-6))
            weights.append(np.rint(block * scales[-1][:, None]).astype(np.int8))
        layer.weight, layer.weight_scale = np.concatenate(weights), np.concatenate(scales)

    def linear(layer: Any, *names: str) -> None:
        quantise(layer, (read(f"{name}.weight") for name in names))
        layer.bias = np.concatenate([read(f"{name}.bias") for name in names])

    def norm(layer: Any, name: str) -> None:
        layer.gamma, layer.beta = read(f"{name}.LayerNorm.weight"), read(f"{name}.LayerNorm.bias")

    encoder = specs.TransformerEncoderSpec(
        LAYERS, HEADS, pre_norm=False, activation=specs.Activation.GELU, layernorm_embedding=True
    )
    encoder.scale_embeddings = False
    chunks = (slice(row, min(row + 10_000, VOCABULARY)) for row in range(0, VOCABULARY, 10_000))
    quantise(encoder.embeddings[0], (read("embeddings.word_embeddings.weight", rows) for rows in chunks))
    if encoder.embeddings[0].weight.shape != (VOCABULARY, WIDTH):
        raise ValueError("another vocabulary or width")
    # Every token is of the first type, so that embedding folds into the positions.
    encoder.position_encodings.encodings = (
        read("embeddings.position_embeddings.weight") + read("embeddings.token_type_embeddings.weight")[0]
    )
    norm(encoder.layernorm_embedding, "embeddings")
    for index, layer in enumerate(encoder.layer):
        at, attention = f"encoder.layer.{index}", layer.self_attention
        linear(attention.linear[0], *(f"{at}.attention.self.{part}" for part in ("query", "key", "value")))
        linear(attention.linear[1], f"{at}.attention.output.dense")
        norm(attention.layer_norm, f"{at}.attention.output")
        linear(layer.ffn.linear_0, f"{at}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{at}.output.dense")
        norm(layer.ffn.layer_norm, f"{at}.output")
    spec = specs.TransformerEncoderModelSpec(encoder)
    spec.config.layer_norm_epsilon = 1e-12
    # The model is given ids, so it needs no words of its own, which would slow every start.
    spec.register_vocabulary(["<unk>"])
    specs.LayerSpec.validate(spec)
    return spec
