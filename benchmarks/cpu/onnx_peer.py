"""onnxruntime's quantized matmuls, on the same codes and scales as ours."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper


class Weight(NamedTuple):
    codes: np.ndarray  # [N, K], or packed int4
    scale: np.ndarray  # [N], or [N, G] for int4
    offset: np.ndarray | None  # Whole numbers, as onnxruntime's fast zero points are.


def _saturates(codes: np.ndarray) -> bool:
    """Without VNNI, onnxruntime overflows on signed codes past 7 bits. On unsigned ones it is exact."""
    features = Path("/proc/cpuinfo").read_text()
    return "avx2" in features and "vnni" not in features and not -64 <= codes.min() <= codes.max() <= 64


def _node(weight: Weight, rounds_inputs: bool, name: str) -> tuple[object, dict[str, np.ndarray]]:
    channels = len(weight.codes)
    if weight.offset is None and rounds_inputs:
        operator, options, held = "DynamicQuantizeMatMul", {}, [weight.codes.T, weight.scale]
        if _saturates(weight.codes):
            held = [weight.codes.T.view(np.uint8) ^ 0x80, weight.scale, np.full(channels, 128, np.uint8)]
    else:
        # MatMulNBits takes unsigned codes in blocks, and subtracts a zero point, by default the middle code.
        bits, block = (
            (8, 128) if weight.offset is None else (4, 2 * weight.codes.shape[1] // weight.scale.shape[1])
        )
        depth = weight.codes.shape[1] * 8 // bits
        blocks = -(-depth // block)
        codes = weight.codes.view(np.uint8) ^ (0x80 if bits == 8 else 0x88)
        codes = np.pad(codes, [(0, 0), (0, (blocks * block - depth) * bits // 8)])
        scale = np.broadcast_to(weight.scale.reshape(channels, -1), (channels, blocks))
        held = [codes.reshape(channels, blocks, -1), scale]
        if weight.offset is not None:
            points = np.pad((8 - weight.offset).astype(np.uint8), [(0, 0), (0, blocks % 2)])
            held.append(points[:, ::2] | points[:, 1::2] << 4)
        operator = "MatMulNBits"
        options = {
            "K": depth,
            "N": channels,
            "bits": bits,
            "block_size": block,
            "accuracy_level": 4 * rounds_inputs,
        }
    arrays = {f"{name}_{place}": np.ascontiguousarray(one) for place, one in enumerate(held)}
    return helper.make_node(operator, ["x", *arrays], [name], domain="com.microsoft", **options), arrays


def layers(
    weights: list[Weight], rounds_inputs: bool, threads: int
) -> Callable[[np.ndarray], list[np.ndarray]]:
    """One graph that multiplies x by each weight in turn."""
    names = [f"y{number}" for number in range(len(weights))]
    nodes, arrays = zip(
        *(_node(one, rounds_inputs, name) for one, name in zip(weights, names, strict=True)), strict=True
    )
    x, *outputs = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None]) for name in ("x", *names)
    )
    held = [numpy_helper.from_array(array, name) for some in arrays for name, array in some.items()]
    sets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(
        helper.make_graph(nodes, "layers", [x], outputs, held), opset_imports=sets, ir_version=9
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # After each run, for our turn.
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda x: session.run(names[-1:], {"x": x})
