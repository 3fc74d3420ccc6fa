from mindspore import Tensor

from ms_ops._ops.arguments import configuration
from ms_ops._ops.hc_pre.declaration import OPERATOR
from ms_ops._ops.hc_pre.gradient import bprop

_configure = configuration(OPERATOR, bprop)


def hc_pre(
    residual: Tensor,
    weight: Tensor,
    gain: Tensor,
    bias: Tensor,
    iterations: int = 20,
    epsilon: float = 1e-6,
    floor: float | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Reads a sublayer's input from n residual streams. Returns `(x, post, comb)`, ready for `hc_post`.

    The streams of each token give three sets of gates: `pre`, which mixes them into `x`, and the float32
    `post` and `comb`. All four inputs have gradients.

    Args:
        residual: The streams, a float `[..., n, D]`. n is 1 to 16.
        weight: float32 `[n * (n + 2), n * D]`: n rows for `pre`, n for `post`, and n * n for `comb`.
        gain: float32 `[3]`, a factor for each of those parts.
        bias: float32 `[n * (n + 2)]`.
        iterations: Sinkhorn's rounds, which make the rows and columns of `comb` sum to about 1.
        epsilon: Added to the mean square, and to each sum that Sinkhorn divides by.
        floor: Added to `pre`, and to `comb` before it is balanced. By default it is `epsilon`.
    """
    launch, attributes, _ = _configure(residual, weight, gain, bias, iterations, epsilon, floor)
    return launch(residual, weight, gain, bias, *attributes)
