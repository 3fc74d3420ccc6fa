"""Exports a graph of all five operators, and its results, with the ms_ops that is on the path.

The files beside this one were written by commit 60169ba, with `python tests/mindir/exported.py`.
"""

from pathlib import Path

import mindspore as ms
import numpy as np
from google.protobuf.message import Message
from mindspore.train.mind_ir_pb2 import ModelProto

import ms_ops

HERE = Path(__file__).parent
PLACEHOLDER = "<ms_ops>"  # Stands for the package's folder, which a MindIR file holds as an absolute path.
FOLDER = str(Path(ms_ops.__file__).resolve().parent)
ROWS = {"static": (3,), "dynamic": (3, 1, 7)}


class Net(ms.nn.Cell):
    def construct(self, x, mask, residual, post, comb):
        codes, scale, offset = ms_ops.dynamic_quant(x)
        packed, column_scale, _ = ms_ops.dynamic_quant(x, dtype="int4", symmetric=True, mode="perchannel")
        return (
            codes,
            scale,
            offset,
            ms_ops.dynamic_dequant(codes, scale, offset),
            ms_ops.anti_quant(packed, column_scale, src_dtype="int4", dtype="float16"),
            ms_ops.dequantize(codes, -2.0, 9.0, "MIN_FIRST", "tensorflow"),
            ms_ops.masked_scale(x, mask, 2.5),
            ms_ops.hc_post(x, residual, post, comb),
        )


def inputs(rows):
    """Whole numbers, so that hc_post's sum is exact in any order."""
    shapes = ((rows, 6), (rows, 6), (rows, 2, 6), (rows, 2), (rows, 2, 2))
    x, mask, *rest = (np.float32(np.arange(np.prod(shape)) * 7 % 19 - 9).reshape(shape) for shape in shapes)
    return [ms.Tensor(array) for array in (x, mask > 0, *rest)]


def _replace(message, old, new):
    for field, value in message.ListFields():
        if isinstance(value, str):
            setattr(message, field.name, value.replace(old, new))
        elif isinstance(value, bytes):
            setattr(message, field.name, value.replace(old.encode(), new.encode()))
        elif field.message_type:
            for inner in [value] if isinstance(value, Message) else value:
                _replace(inner, old, new)


def relocated(file, old, new):
    model = ModelProto.FromString(file.read_bytes())
    _replace(model, old, new)
    return model.SerializeToString()


if __name__ == "__main__":
    ms.set_context(mode=ms.GRAPH_MODE)
    unknown_rows = [ms.Tensor(shape=[None, *one.shape[1:]], dtype=one.dtype) for one in inputs(3)]
    for name, arguments in (("static", inputs(3)), ("dynamic", unknown_rows)):
        file = HERE / f"{name}.mindir"
        ms.export(Net(), *arguments, file_name=str(file), file_format="MINDIR")
        file.write_bytes(relocated(file, FOLDER, PLACEHOLDER))
    results = {rows: Net()(*inputs(rows)) for rows in ROWS["dynamic"]}
    np.savez(
        HERE / "results.npz",
        **{f"{rows} {place}": y.asnumpy() for rows in results for place, y in enumerate(results[rows])},
    )
