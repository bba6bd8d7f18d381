"""Works on ONNX graphs, without PyTorch."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from imgml.data.types import Floats


def head_graph(
    weights: Floats, bias: Floats, owners: NDArray[Any], temperature: float, encoder: Path | bytes | None
) -> onnx.ModelProto:
    """From embeddings, or from the `encoder`'s images, to probabilities. Each row adds its share to its owner's."""
    if encoder:
        model = onnx.load_from_string(encoder if isinstance(encoder, bytes) else encoder.read_bytes())
    else:
        embeddings = helper.make_tensor_value_info("embeddings", onnx.TensorProto.FLOAT, ["batch", weights.shape[1]])
        graph = helper.make_graph([], "head", [embeddings], [])
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    classes = np.arange(owners.max() + 1)
    constants = {"weights": weights, "bias": bias, "owners": owners[:, None] == classes, "temperature": temperature}
    for name, value in constants.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(value, np.float32), f"head/{name}"))
    model.graph.node.extend(
        [
            helper.make_node("Gemm", ["embeddings", "head/weights", "head/bias"], ["head/logits"], transB=1),
            helper.make_node("Softmax", ["head/logits"], ["head/shares"]),
            helper.make_node("MatMul", ["head/shares", "head/owners"], ["head/sums"]),
            helper.make_node("Log", ["head/sums"], ["head/logs"]),
            helper.make_node("Div", ["head/logs", "head/temperature"], ["head/calibrated"]),
            helper.make_node("Softmax", ["head/calibrated"], ["probabilities"]),
        ]
    )
    del model.graph.output[:]
    model.graph.output.append(
        helper.make_tensor_value_info("probabilities", onnx.TensorProto.FLOAT, ["batch", len(classes)])
    )
    return model


def serialised(model: onnx.ModelProto, metadata: dict[str, str], half: bool = False) -> bytes:
    if half:
        _store_as_half(model.graph)
    onnx.helper.set_model_props(model, metadata)
    return model.SerializeToString()


def _store_as_half(graph: onnx.GraphProto) -> None:
    """Halve the file. A cast in front of each weight keeps the arithmetic in float32."""
    for weight in graph.initializer:
        values = numpy_helper.to_array(weight)
        if values.dtype == np.float32 and values.ndim > 1 and values.size > 1024 and np.abs(values).max() < 6e4:
            name = weight.name
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            graph.node.insert(0, onnx.helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT))
