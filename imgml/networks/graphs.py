"""Works on ONNX graphs, without PyTorch."""

import numpy as np
import onnx
from onnx import numpy_helper


def serialised(model: onnx.ModelProto, metadata: dict[str, str], half: bool = False) -> bytes:
    if half:
        _store_as_half(model.graph)
    onnx.helper.set_model_props(model, metadata)
    return model.SerializeToString()


def _store_as_half(graph: onnx.GraphProto) -> None:
    """Halve the file. A cast in front of each weight keeps the arithmetic in float32."""
    for weight in graph.initializer:
        values = numpy_helper.to_array(weight)
        if values.dtype == np.float32 and values.size > 1024 and np.abs(values).max() < 6e4:
            name = weight.name
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            graph.node.insert(0, onnx.helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT))
