"""Writes a network as ONNX that any runtime can use without imgml."""

import io
import json
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper

from imgml.errors import ImgmlError
from imgml.models.folder import Manifest
from imgml.networks.body import Body, Probabilities
from imgml.settings import plain


def export(network: Body, manifest: Manifest, file: Path, half: bool) -> None:
    task, (height, width) = manifest.task, manifest.views.shape
    module = Probabilities(network.cpu(), task.activation, task.calibration.get("temperature", 1)).eval()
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
                opset_version=17,
                input_names=["images"],
                output_names=["probabilities"],
                dynamic_axes={"images": free, "probabilities": output_axes},
            )
        except torch.onnx.OnnxExporterError as error:
            raise ImgmlError(f"this network cannot be written as ONNX ({error}). Choose another backbone.") from None
    model = onnx.load_from_string(buffer.getvalue())
    for node in model.graph.node:
        node.doc_string = ""  # Stack traces, with paths of this machine.
    if half:
        _store_as_half(model.graph)
    metadata = {"task": task.kind, "labels": json.dumps(task.outputs), "views": json.dumps(plain(manifest.views))}
    onnx.helper.set_model_props(model, metadata)
    file.write_bytes(model.SerializeToString())


def _store_as_half(graph: onnx.GraphProto) -> None:
    """Halve the file. A cast in front of each weight keeps the arithmetic in float32."""
    for weight in graph.initializer:
        values = numpy_helper.to_array(weight)
        if values.dtype == np.float32 and values.size > 1024 and np.abs(values).max() < 6e4:
            name = weight.name
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            graph.node.insert(0, onnx.helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT))
