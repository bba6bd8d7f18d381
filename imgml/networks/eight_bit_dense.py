"""Makes a transformer's dense layers multiply bytes, which a CPU does three times as fast as floats.

A few channels of a few tokens are far larger than the rest, and would leave the others no levels. So each token has its
own scale, and a rotation first spreads each channel over its neighbours (Ashkboos and others, "QuaRot", 2024).
Nothing is calibrated on images, and the operators are standard ones.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

_ROTATED_TOGETHER = 32
_INPUT_LEVELS = 127
_WEIGHT_LEVELS = 63
"""With more, a processor that has only AVX2 overflows as it adds two products."""


def quantise_dense_layers(graph: onnx.GraphProto) -> None:
    """Rewrite each product of tokens and a constant matrix."""
    weights = {
        weight.name: weight
        for weight in graph.initializer
        if len(weight.dims) == 2 and weight.dims[0] % _ROTATED_TOGETHER == 0
    }
    constants = _shared_constants()
    nodes, prepared = [], set()
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in weights:
            nodes.append(node)
            continue
        (tokens, matrix), [product] = node.input, node.output
        if tokens not in prepared:  # Queries, keys and values share theirs.
            prepared.add(tokens)
            nodes += _as_bytes(tokens)
        levels, steps = _quantised(numpy_helper.to_array(weights[matrix]), constants["rotation"])
        constants |= {f"{product}/levels": levels, f"{product}/steps": steps}
        nodes += _multiplied(tokens, product)

    used = {name for node in nodes for name in node.input}
    for position in reversed(range(len(graph.initializer))):
        if graph.initializer[position].name not in used:
            del graph.initializer[position]
    graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in constants.items() if name in used)
    graph.ClearField("node")
    graph.node.extend(nodes)


def _shared_constants() -> dict[str, np.ndarray]:
    hadamard = np.ones((1, 1), np.float32)
    while len(hadamard) < _ROTATED_TOGETHER:
        hadamard = np.block([[hadamard, hadamard], [hadamard, -hadamard]])
    return {
        "rotation": hadamard / np.float32(_ROTATED_TOGETHER**0.5),
        "in_blocks": np.array([-1, _ROTATED_TOGETHER], np.int64),
        "last_axis": np.array([-1], np.int64),
        "least_peak": np.array(1e-12, np.float32),
        "input_step": np.array(1 / _INPUT_LEVELS, np.float32),
        "input_zero": np.array(128, np.uint8),
    }


def _quantised(matrix: np.ndarray, rotation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The matrix for rotated tokens, as whole numbers, and what one unit of each column of the product is worth."""
    rotated = (rotation.T @ matrix.reshape(-1, len(rotation), matrix.shape[1])).reshape(matrix.shape)
    steps = np.abs(rotated).max(axis=0).clip(1e-12) / _WEIGHT_LEVELS
    return (rotated / steps).round().astype(np.int8), steps / _INPUT_LEVELS


def _as_bytes(x: str) -> list[onnx.NodeProto]:
    node = helper.make_node
    return [
        node("Shape", [x], [f"{x}/shape"]),
        node("Reshape", [x, "in_blocks"], [f"{x}/blocks"]),
        node("MatMul", [f"{x}/blocks", "rotation"], [f"{x}/rotated_blocks"]),
        node("Reshape", [f"{x}/rotated_blocks", f"{x}/shape"], [f"{x}/rotated"]),
        node("Abs", [f"{x}/rotated"], [f"{x}/sizes"]),
        node("ReduceMax", [f"{x}/sizes", "last_axis"], [f"{x}/largest"]),
        node("Max", [f"{x}/largest", "least_peak"], [f"{x}/peak"]),
        node("Div", [f"{x}/rotated", f"{x}/peak"], [f"{x}/scaled"]),
        node("QuantizeLinear", [f"{x}/scaled", "input_step", "input_zero"], [f"{x}/bytes"]),
    ]


def _multiplied(x: str, y: str) -> list[onnx.NodeProto]:
    node = helper.make_node
    return [
        node("MatMulInteger", [f"{x}/bytes", f"{y}/levels", "input_zero"], [f"{y}/sums"]),
        node("Cast", [f"{y}/sums"], [f"{y}/floats"], to=onnx.TensorProto.FLOAT),
        node("Mul", [f"{y}/floats", f"{y}/steps"], [f"{y}/scaled_down"]),
        node("Mul", [f"{y}/scaled_down", f"{x}/peak"], [y]),
    ]
