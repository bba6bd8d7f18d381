"""Makes a network's convolutions multiply bytes, with each layer's range taken from sample images."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import onnx

from imgml.data.types import Pixels
from imgml.privacy import onnxruntime


class _Samples:
    def __init__(self, views: Iterable[Pixels]) -> None:
        self._views = iter(views)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(({"images": view[None]} for view in self._views), None)


def quantise_convolutions(model: onnx.ModelProto, views: Iterable[Pixels]) -> onnx.ModelProto:
    onnxruntime()  # First, so that the import below finds its telemetry off.
    from onnxruntime import quantization

    quantization.quant_utils.add_pre_process_metadata(model)  # PyTorch has folded the batch norms already.
    with tempfile.TemporaryDirectory() as folder:
        quantization.quantize_static(
            model,
            file := Path(folder) / "model.onnx",
            _Samples(views),
            # What lies between two convolutions is included, so that their values stay bytes.
            op_types_to_quantize=["Conv", "Relu", "Add", "Transpose", "Reshape"],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # Or a processor that has only AVX2 overflows as it adds two products.
        )
        return onnx.load(file)
