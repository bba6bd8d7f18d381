"""Writes a network as ONNX that any runtime can use without imgml."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch

from imgml.data.types import Pixels
from imgml.errors import ImgmlError
from imgml.models.folder import Manifest
from imgml.networks.body import Body, Probabilities
from imgml.networks.eight_bit_convolutions import quantise_convolutions
from imgml.networks.graphs import serialised


def export(network: Body, manifest: Manifest, file: Path, half: bool, eight_bit_on: Sequence[Pixels] = ()) -> None:
    """With views in `eight_bit_on`, the convolutions work on bytes, in the ranges that those views give."""
    task = manifest.task
    module = Probabilities(network.cpu(), task.activation, task.calibration.get("temperature", 1)).eval()
    model = traced(module, manifest.views.shape, "probabilities")
    if eight_bit_on:
        model = quantise_convolutions(model, eight_bit_on)
    file.write_bytes(serialised(model, manifest.onnx_metadata, half))


def traced(
    module: torch.nn.Module, shape: tuple[int | None, int | None], output: str, opset: int = 17
) -> onnx.ModelProto:
    """`module` takes RGB bytes of this height and width, where None is any."""
    height, width = shape
    free = {0: "batch"} | ({} if height else {1: "height"}) | ({} if width else {2: "width"})
    probe = torch.zeros(1, height or 64, width or 128, 3, dtype=torch.uint8)
    buffer = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        output_axes = {axis: f"out_{axis}" if axis else "batch" for axis in range(module(probe).ndim - 1)}
        try:
            # The tracing exporter takes under a second. The newer one takes ten, which a short time budget lacks.
            torch.onnx.export(
                module,
                (probe,),
                buffer,  # type: ignore[arg-type]
                dynamo=False,
                opset_version=opset,
                input_names=["images"],
                output_names=[output],
                dynamic_axes={"images": free, output: output_axes},
            )
        except torch.onnx.OnnxExporterError as error:
            raise ImgmlError(f"this network cannot be written as ONNX ({error}). Choose another backbone.") from None
    model = onnx.load_from_string(buffer.getvalue())
    for node in model.graph.node:
        node.doc_string = ""  # Stack traces, with paths of this machine.
    return model
