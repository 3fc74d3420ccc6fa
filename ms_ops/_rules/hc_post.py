from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import MAX_RANK, Spec, Verdict, with_tail

MAX_STREAMS = 16


def infer(options: tuple[()], x: Spec, residual: Spec, post: Spec, comb: Spec) -> tuple[Spec, ...]:
    verdict = Verdict("hc_post")
    verdict.need_dtype("x", x, FLOATS)
    verdict.need_dtype("residual", residual, (x.dtype,))
    verdict.need_dtype("post", post, FLOATS)
    verdict.need_dtype("comb", comb, (post.dtype,))
    verdict.need_rank("x", x, 1, MAX_RANK - 1)
    verdict.need_rank("residual", residual, 2)

    streams = residual.from_end(2)
    verdict.need_shape(
        "residual", residual, with_tail(x.shape, 1, streams, x.shape[-1]), "n streams shaped like x"
    )
    if streams == 0 or streams > MAX_STREAMS:
        verdict.refuse_shape("residual", residual, f"hold 1 to {MAX_STREAMS} streams")
    verdict.need_shape("post", post, with_tail(x.shape, 1, streams), "a gate per token and stream")
    verdict.need_shape("comb", comb, with_tail(x.shape, 1, streams, streams), "an n by n matrix per token")
    return (residual,)
