import numpy as np

import ms_ops
from tests.backends import wide
from tests.draws import X, ones


def hc_post(x, residual, post, comb):
    return ms_ops.hc_post(x, residual, post, comb)


CALLS = {
    hc_post: lambda draw, rows, columns: (
        draw.whole(rows, columns),
        draw.whole(rows, 3, columns),
        draw.whole(rows, 3),
        draw.whole(rows, 3, 3),
    ),
}

HC = (X, ones(4, 2, 6), ones(4, 2), ones(4, 2, 2))
REFUSALS = [
    (
        "hc_post",
        (X.astype(np.float16), *HC[1:]),
        {},
        TypeError,
        "residual has dtype float32; it must be float16",
    ),
    ("hc_post", (*HC[:3], ones(4, 2, 3)), {}, ValueError, "comb has shape [4, 2, 3]; it must be [4, 2, 2]"),
    ("hc_post", (X, ones(4, 17, 6), ones(4, 17), ones(4, 17, 17)), {}, ValueError, "1 to 16 streams"),
]


def doubtful(pool):
    base = pool.base
    streams = pool.array(pool.maybe((*base[:-1], 2, *base[-1:])))
    gates = [pool.array(pool.maybe((*base[:-1], *[2] * rank))) for rank in (1, 2)]
    return "hc_post", (ones(*base), streams, *gates)


def compare(backend, case, outputs, expected):
    """Any order of the float32 sum is right, fused or not, if it is rounded once at the end."""
    x, residual, post, comb = map(wide, case.inputs)
    (got,) = outputs

    def formula(of):
        return of(post)[..., None] * of(x)[..., None, :] + np.einsum(
            "...ij,...id->...jd", of(comb), of(residual)
        )

    exact, magnitude = formula(np.positive), formula(np.abs)
    slack = (residual.shape[-2] + 2) * (magnitude * 2.0**-24 + 2.0**-149)
    low, high = (wide((exact + side * slack).astype(np.float32).astype(got.dtype)) for side in (-1, 1))
    bounded = magnitude < 1e38  # Beyond it, the order decides whether the sum overflows.
    if not backend.keeps_non_finite:
        bounded &= np.isfinite(low) & np.isfinite(high)
    assert ((low <= wide(got)) & (wide(got) <= high))[bounded].all()
    if backend.keeps_non_finite:
        assert not np.isfinite(wide(got)[~np.isfinite(magnitude)]).any()
