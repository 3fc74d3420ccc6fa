"""Checks dynamic_quant's workspace through aclnn's two steps, on the stand-in runtime's 910B."""

import ctypes
import sys
from ctypes import byref, c_bool, c_char_p, c_double, c_int64, c_uint64, c_void_p

import numpy as np

from ms_ops import reference

SYSTEM_BYTES = 16 << 20  # CANN's own part, at the start.
ACL_DTYPES = {"float32": 0, "int8": 2, "int32": 3}
INT8, PER_TENSOR = 3, 2

aclnn = ctypes.CDLL(sys.argv[1])
aclnn.aclCreateTensor.restype, aclnn.aclGetRecentErrMsg.restype = c_void_p, c_char_p


def tensor(array):
    shape = (c_int64 * array.ndim)(*array.shape)
    strides = (c_int64 * array.ndim)(*(stride // array.itemsize for stride in array.strides))
    rank, dtype, data = c_uint64(array.ndim), ACL_DTYPES[array.dtype.name], c_void_p(array.ctypes.data)
    return c_void_p(aclnn.aclCreateTensor(shape, rank, dtype, strides, c_int64(0), 2, shape, rank, data))


def workspace_after(x):
    """Quantizes x per tensor, and returns the user's part of the workspace."""
    inputs = x, np.ones(1, np.float32), np.ones(1, np.int32)
    attributes = c_bool(False), c_bool(False), c_int64(INT8), c_bool(True), c_int64(PER_TENSOR), c_double(1)
    outputs = np.zeros(x.shape, np.int8), np.zeros(1, np.float32), np.ones(1, np.float32)
    size, executor = c_uint64(), c_void_p()
    arguments = *map(tensor, inputs), *attributes, *map(tensor, outputs), byref(size), byref(executor)
    assert aclnn.aclnnMsOpsDynamicQuantGetWorkspaceSize(*arguments) == 0
    assert size.value > SYSTEM_BYTES

    workspace = np.zeros(size.value, np.uint8)
    address = c_void_p(workspace.ctypes.data)
    for too_small in ((None, size), (address, c_uint64(size.value - 1))):
        assert aclnn.aclnnMsOpsDynamicQuant(*too_small, executor, None) != 0
        assert f"asked for {size.value}" in aclnn.aclGetRecentErrMsg().decode()
    assert aclnn.aclnnMsOpsDynamicQuant(address, size, executor, None) == 0
    for got, wanted in zip(
        outputs, reference.dynamic_quant(x, symmetric=True, mode="pertensor"), strict=True
    ):
        np.testing.assert_array_equal(got, wanted)
    return workspace[SYSTEM_BYTES:].view(np.float32)


workspace_after(np.ones((0, 3), np.float32))
workspace_after(np.ones((2, 3), np.float32))
# So large a tensor takes a team of cores, whose maxima meet in the workspace.
assert 69_999 in workspace_after(np.arange(70_000, dtype=np.float32).reshape(2, -1))
