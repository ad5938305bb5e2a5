"""Runs the networks that ship. `training/model/networks.py` says what each takes and answers."""

from functools import cache
from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

WEIGHTS_FOLDER = Path(__file__).parents[1] / "weights"
TUNING = "encoder-tuning.safetensors"


class Network:
    """An ONNX file, which threads may share. It runs on the caller's thread."""

    def __init__(self, path: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_cpu_mem_arena = options.enable_mem_pattern = (
            False  # They keep the largest input's memory.
        )
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self._names = [own.name for own in self._session.get_inputs()]

    def __call__(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        outputs: list[NDArray[Any]] = self._session.run(None, dict(zip(self._names, inputs, strict=True)))
        return outputs


@cache
def network(name: str) -> Network:
    return Network(WEIGHTS_FOLDER / f"{name}.onnx")
