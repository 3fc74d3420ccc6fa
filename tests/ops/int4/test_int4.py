import mindspore as ms
import numpy as np
import pytest

import ms_ops
from ms_ops._core.dtypes import NUMPY_TYPES
from tests.backends import Stored, tensor, wide

pytestmark = pytest.mark.cpu_device

EVERY_BYTE = np.arange(-128, 128, dtype=np.int8).reshape(2, 4, 32)


def test_worked_values():
    assert ms_ops.pack_int4(ms.Tensor([1, 2])).asnumpy().tolist() == [0x21]
    assert ms_ops.unpack_int4(tensor(np.uint8([0xF8]).view(np.int8))).asnumpy().tolist() == [-8, -1]


def test_every_byte_round_trips(runner):
    codes = runner(ms_ops.unpack_int4)(tensor(EVERY_BYTE))
    np.testing.assert_array_equal(codes.asnumpy(), ms_ops.reference.unpack_int4(EVERY_BYTE), strict=True)
    np.testing.assert_array_equal(runner(ms_ops.pack_int4)(codes).asnumpy(), EVERY_BYTE, strict=True)


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "int64"])
def test_a_graph_saturates_what_an_eager_call_refuses(dtype, graph_mode):
    class Net(ms.nn.Cell):
        def construct(self, codes):
            return ms_ops.pack_int4(codes)

    limits = np.iinfo(dtype)
    beyond = [value for bits in (4, 8, 16, 32) for value in (2**bits + 1, 1 - 2**bits) if value < limits.max]
    codes = np.array([limits.min, limits.max, -9, 8, -8, 7, *beyond], object).clip(limits.min)
    codes = np.concatenate([codes, codes[::-1]]).astype(dtype)
    wanted = ms_ops.reference.pack_int4(codes.clip(-8, 7))
    dynamic = Net()
    dynamic.set_inputs(ms.Tensor(shape=[None], dtype=tensor(codes).dtype))
    for graph in (Net(), dynamic, ms.jit(ms_ops.pack_int4)):
        np.testing.assert_array_equal(graph(tensor(codes)).asnumpy(), wanted, strict=True)
    with pytest.raises(ValueError, match="it must hold -8 to 7"):
        ms_ops.pack_int4(tensor(codes))


def test_every_container_holds_the_same_values():
    codes = ms_ops.reference.unpack_int4(EVERY_BYTE)
    for packed in (EVERY_BYTE.view(np.int32), Stored(EVERY_BYTE, "int4")):
        np.testing.assert_array_equal(ms_ops.unpack_int4(tensor(packed)).asnumpy(), codes)


def test_empty(runner):
    packed = runner(ms_ops.pack_int4)(tensor(np.zeros((0, 4), np.int8)))
    assert packed.asnumpy().shape == (0, 2)
    assert runner(ms_ops.unpack_int4)(packed).asnumpy().shape == (0, 4)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float8_e4m3fn", "float8_e5m2", "bool"])
def test_to_numpy_copies_any_dtype_and_view(dtype):
    array = np.arange(6).reshape(2, 3).astype(NUMPY_TYPES[dtype])
    whole = tensor(array)
    for view, wanted in (
        (whole, array),
        (whole.T, array.T),
        (whole[1], array[1]),
        (whole[1, 1], array[1, 1]),
    ):
        got = ms_ops.to_numpy(view)
        assert got.dtype == array.dtype and wide(got).tolist() == wide(wanted).tolist()
        got[...] = 0
    assert wide(ms_ops.to_numpy(whole)).tolist() == wide(array).tolist()


def test_to_numpy_decodes_hifloat8():
    values = ms_ops.to_numpy(tensor(Stored(np.uint8([0x00, 0x80, 0x6E, 0xEF]), "hifloat8")))
    np.testing.assert_array_equal(values, np.float32([0, np.nan, 32768, -np.inf]), strict=True)
