import functools

import ms_ops
from tests.draws import X, ones
from tests.ops.rms_norm import samples as plain


def normalise_and_quantize(x, gamma, residual, smooth_scales):
    return ms_ops.rms_norm_quant(x, gamma, residual, None, smooth_scales)


EXACT = False
CALLS = {normalise_and_quantize: plain.CALLS[plain.add_and_normalise]}
OP = "rms_norm_quant"
REFUSALS = [
    (OP, (X, X[0], None, None, ones(5)), {}, ValueError, "smooth_scales has shape [5]; it must be [6]")
]
doubtful = functools.partial(plain.doubtful, op=OP)
