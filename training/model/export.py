"""Writes the trained model in the forms that ship."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from regulars.extraction.local.model.network import TUNING
from regulars.extraction.local.model.tokens import WIDEST
from regulars.extraction.local.model_files import WEIGHTS, WIDTH, download
from training.model.encoder import TunableEncoder
from training.model.networks import NARROW, WIDE, Networks

# Each input's axes. A letter is an axis whose length varies.
_INPUTS = {
    "reader": {
        "vectors": ("T", WIDTH),
        "shapes": ("T",),
        "echoes": ("T", 2),
        "line": ("T",),
        "kinds": ("L",),
    },
    "picker": {
        "tokens": ("T", WIDE),
        "lines": ("L", WIDE),
        "line": ("T",),
        "taken": ("R", "T"),
        "fits": ("T", WIDEST),
    },
    "follower": {
        "vectors": ("T", WIDTH),
        "tokens": ("T", WIDE),
        "lines": ("L", WIDE),
        "line": ("T",),
        "stated": ("R", "T"),
        "fits": ("T", WIDEST),
    },
    "linker": {
        "vectors": ("T", WIDTH),
        "focus": ("R", "T"),
        "gist": ("R", NARROW),
        "earlier": ("E", WIDTH),
        "parts": (2, "E"),
        "shared": (2, "T"),
        "references": ("R", 2),
    },
}
_TYPES = {"shapes": torch.int64, "line": torch.int64, "kinds": torch.int64, "fits": torch.bool}
_SAMPLE = {"T": 11, "L": 5, "R": 1, "E": 7}


def export(encoder: TunableEncoder, networks: Networks, folder: Path) -> None:
    published, changes = load_file(download() / WEIGHTS), {}
    for name, tuned in encoder.tuned.items():
        change = tuned.detach() - published[name]
        step = change.abs().amax(-1, keepdim=True).clamp(min=1e-9) / 31  # Finer steps would be lost in int8.
        changes |= {name: (change / step).round().to(torch.int8), f"{name}.step": step}
    save_file(changes, folder / TUNING)
    for name, inputs in _INPUTS.items():
        sample = [
            torch.ones([_SAMPLE.get(axis, axis) for axis in axes], dtype=_TYPES.get(key))
            for key, axes in inputs.items()
        ]
        varying = {
            key: {n: axis for n, axis in enumerate(axes) if axis in _SAMPLE} for key, axes in inputs.items()
        }
        network = getattr(networks, name).eval()
        torch.onnx.export(
            network,
            tuple(sample),
            folder / f"{name}.onnx",
            input_names=[*inputs],
            dynamic_axes=varying,
            dynamo=False,
        )
