"""Times quant_matmul from a graph, beside a read of its weights and beside onnxruntime.

    python -m benchmarks.cpu.operators.quant_matmul [--scheme ...] [--tokens ...] [--write]

It fails if a target is missed. Run it on an idle machine.
"""

import argparse
import itertools
import statistics
import sys
from collections.abc import Iterator
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn, ops

import ms_ops
from benchmarks.ascend import document
from benchmarks.cpu import copies, tables
from benchmarks.cpu.machine import machine
from benchmarks.cpu.timing import median_ms, samples
from ms_ops._core import cpu_library
from ms_ops.nn._scheme import SCHEMES, Scheme

SHAPES = ((576, 1536), (4096, 4096), (4096, 14336))  # K, N
TOKENS = (1, 4, 16, 128, 1024)
MOST_OVER_READ = {8: 1.2, 4: 1.5}
MOST_BEHIND = 1.25
# A graph holds about this many weights, in at most this many layers, so that none is read from a cache.
_WEIGHTS, _MOST_LAYERS = 200e6, 128
_PASSES = 4  # Over them, with one token: calling a MindSpore graph at all takes nearly 1 ms.
_PRODUCTS_PER_CALL = 10e9  # With many tokens it has fewer layers, to keep the run short.


class Layers(nn.Cell):
    """Multiplies x by each weight in turn, as a quantized layer does, and all that `passes` times."""

    def __init__(self, weights: list[Any], scheme: Scheme, depth: int, passes: int) -> None:
        super().__init__()

        def held(part: int) -> ms.ParameterTuple:
            arrays = enumerate(weight[part] for weight in weights)
            return ms.ParameterTuple(
                [ms.Parameter(Tensor.from_numpy(one), f"{part}_{number}", False) for number, one in arrays]
            )

        self.codes, self.scales, self.offsets = held(0), held(1), held(2) if scheme.src_dtype else None
        self.factors = ms.Parameter(ops.ones(depth), "factors", False) if scheme.quantizes_inputs else None
        self.src_dtype, self.order = scheme.src_dtype, tuple(range(len(weights))) * passes

    def construct(self, x: Tensor) -> Tensor:
        y = x
        for at in self.order:
            offset = None if self.offsets is None else self.offsets[at]
            y = ms_ops.quant_matmul(
                ops.depend(x, y),
                self.codes[at],
                self.scales[at],
                offset,
                src_dtype=self.src_dtype,
                smooth_scales=self.factors,
            )
        return y


def random_weights(scheme: Scheme, depth: int, channels: int, count: int, seven_bits: bool) -> list[Any]:
    from benchmarks.cpu.onnx_peer import Weight

    random, layout = np.random.default_rng(0), scheme.layout((channels, depth))
    reach = 64 if seven_bits and not scheme.src_dtype else 128
    codes = random.integers(-reach, reach, layout["codes"].shape, np.int8)
    scale = random.uniform(0.001, 0.01, layout["scale"].shape).astype(np.float32)
    offset = random.integers(-2, 3, scale.shape).astype(np.float32) if scheme.src_dtype else None
    scale = scale if scheme.src_dtype else scale.ravel()
    return [
        Weight(*(one if one is None else np.roll(one, number, 0) for one in (codes, scale, offset)))
        for number in range(count)
    ]


def _timer(call: Any, layers: int, count: int = 2) -> Any:
    return lambda: [seconds / layers for seconds in samples(call, count)]


def measure(
    scheme: Scheme, depth: int, channels: int, token_counts: list[int], seven_bits: bool
) -> Iterator[tuple[int, dict[str, float]]]:
    """The ms that each contender takes for one layer."""
    from benchmarks.cpu import onnx_peer

    threads, size = cpu_library.load().MsOpsCpuThreads(), depth * channels
    weights = random_weights(
        scheme, depth, channels, min(_MOST_LAYERS, round(_WEIGHTS / size) + 1), seven_bits
    )
    count = 0
    for tokens in token_counts:
        if count != (count := min(len(weights), max(1, round(_PRODUCTS_PER_CALL / size / tokens)))):
            peer = onnx_peer.layers(weights[:count], scheme.quantizes_inputs, threads)
        passes = max(1, round(_PASSES / tokens**0.5))
        ours = Layers(weights[:count], scheme, depth, passes)
        x = np.random.default_rng(1).standard_normal((tokens, depth), np.float32)
        tensor = Tensor(x)
        got, wanted = ours(tensor).asnumpy(), peer(x)[0]
        assert np.linalg.norm(got - wanted) < 0.03 * np.linalg.norm(wanted), "they must compute the same"
        calls = {
            "ours": lambda ours=ours, x=tensor: ours(x).asnumpy(),
            "peer": lambda peer=peer, x=x: peer(x),
        }
        if tokens == 1:
            calls["read"] = copies.reader(
                [one for weight in weights[:count] for one in weight if one is not None]
            )
        is_long = size * tokens > _PRODUCTS_PER_CALL
        timers = {
            name: _timer(call, count * (passes if name == "ours" else 1), 1 if is_long else 2)
            for name, call in calls.items()
        }
        yield tokens, median_ms(timers, rounds=2 if is_long else 5 if tokens > 16 else 9)


def _marked(ratio: float, most: float) -> str:
    return f"{ratio:.2f}" + (f" {tables.MISSED}" if ratio > most else "")


def report(results: dict[tuple[str, int, int, int], dict[str, float]], peak: float) -> str:
    token_counts = sorted({tokens for *_, tokens in results})
    rows = dict.fromkeys(key[:3] for key in results)
    lines = [
        f"Each cell is our ms, then our time over onnxruntime's (≤ {MOST_BEHIND}).\n",
        f"| Scheme | K x N | {' | '.join(f'M = {one}' for one in token_counts)} | M = 1, over a read |",
        "|---|---|" + "---:|" * (len(token_counts) + 1),
    ]
    for name, depth, channels in rows:
        times = [results[name, depth, channels, tokens] for tokens in token_counts]
        cells = [f"{one['ours']:.3g}, {_marked(one['ours'] / one['peer'], MOST_BEHIND)}" for one in times]
        # A small layer's time is largely MindSpore's cost of a node.
        most = MOST_OVER_READ[SCHEMES[name].weight_bits] if (depth, channels) == SHAPES[-1] else np.inf
        read = _marked(times[0]["ours"] / times[0]["read"], most) if "read" in times[0] else ""
        lines.append(f"| `{name}` | {depth} x {channels} | {' | '.join(cells)} | {read} |")
    mean = statistics.geometric_mean(one["ours"] / one["peer"] for one in results.values())
    lines.append(f"\nGeometric mean of our time over onnxruntime's (≤ 1): {_marked(mean, 1)}.")
    rates: dict[str, float] = {}
    for (name, depth, channels, tokens), one in results.items():
        rates[name] = max(rates.get(name, 0), depth * channels * tokens / one["ours"] / 1e6)
    best = ", ".join(
        f"`{name}` {rate:.0f}" + (f" ({rate / peak:.0%})" if peak else "") for name, rate in rates.items()
    )
    of_peak = (
        f", and their share of the {peak:.0f} that the cores reach on 16-bit multiplies alone" if peak else ""
    )
    return "\n".join([*lines, f"\nThe best rates in billions of multiply-adds a second{of_peak}: {best}."])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scheme", nargs="+", choices=SCHEMES, default=list(SCHEMES))
    parser.add_argument("--tokens", nargs="+", type=int, default=list(TOKENS))
    parser.add_argument(
        "--shape",
        nargs="+",
        type=int,
        choices=range(len(SHAPES)),
        default=range(len(SHAPES)),
        help=f"places in {SHAPES}",
    )
    parser.add_argument("--seven-bits", action="store_true", help="keep int8 codes within -64 to 63")
    parser.add_argument("--write", action="store_true", help="rewrite the table in docs/performance-cpu.md")
    options = parser.parse_args()
    ms.set_context(mode=ms.GRAPH_MODE)
    ms.set_recursion_limit(10 * _MOST_LAYERS * _PASSES)  # A graph unrolls its loop by recursion.
    results, peaks = {}, []
    for name, place in itertools.product(options.scheme, options.shape):
        for tokens, times in measure(
            SCHEMES[name], *SHAPES[place], sorted(options.tokens), options.seven_bits
        ):
            results[(name, *SHAPES[place], tokens)] = times
            print(
                name, SHAPES[place], tokens, {key: round(ms, 4) for key, ms in times.items()}, file=sys.stderr
            )
        peaks.append(copies.integer_peak())
    text = f"{report(results, max(peaks))}\n\n{machine('onnxruntime')}"
    print(text)
    if options.write:
        document.rewrite(document.DOCS / "performance-cpu.md", {"quant_matmul": text})
    return int(tables.MISSED in text)


if __name__ == "__main__":
    sys.exit(main())
