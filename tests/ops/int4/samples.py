import numpy as np

from tests.draws import X

REFUSALS = [
    ("pack_int4", (np.int8([1, 8]),), {}, ValueError, "codes holds 1 to 8; it must hold -8 to 7"),
    ("pack_int4", (np.int8([1]),), {}, ValueError, "an even last axis"),
    ("unpack_int4", (X,), {}, TypeError, "packed has dtype float32"),
]
