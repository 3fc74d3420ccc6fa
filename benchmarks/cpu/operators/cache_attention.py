"""Times QuantKVCache.attend from a graph, beside a read of the bytes that it attends over.

    python -m benchmarks.cpu.operators.cache_attention [--write]

It fails if a target is missed. Run it on an idle machine.
"""

import argparse
import sys

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn, ops

import ms_ops
from benchmarks.ascend import document
from benchmarks.cpu import copies, tables
from benchmarks.cpu.machine import machine
from benchmarks.cpu.timing import Round, median_ms, samples
from ms_ops._ops.cache_attention.cases import filled_cache

HEADS, HEAD_DIM = 8, 128
LAYERS = 16  # Their caches together far exceed the processor's.
FILLED, MOST_OVER_READ = 8192, 2
POSITION, LENGTHS, MOST_DIFFERENCE = 100, (512, 32768), 0.1


class Layers(nn.Cell):
    """One decoding step over each layer's cache."""

    def __init__(self, max_length: int, code_type: str, filled: int) -> None:
        super().__init__()
        self.caches = nn.CellList(
            [ms_ops.nn.QuantKVCache(1, HEADS, max_length, HEAD_DIM, code_type) for _ in range(LAYERS)]
        )
        self.parts = filled_cache((1, HEADS, filled), HEAD_DIM, 1, code_type)
        for cache in self.caches:
            for held, part in zip(cache.get_parameters(), self.parts, strict=True):
                held.set_data(Tensor(np.pad(part, [(0, 0), (0, 0), (0, max_length - filled), (0, 0)])))

    def construct(self, query: Tensor, key: Tensor, positions: Tensor) -> Tensor:
        y = query
        for cache in self.caches:
            y = cache.attend(ops.depend(query, y), key, key, positions)
        return y


def _step(net: Layers, ratio: int, position: int) -> Round:
    query, key = ops.randn(1, HEADS * ratio, 1, HEAD_DIM), ops.randn(1, HEADS, 1, HEAD_DIM)
    positions = Tensor([position], ms.int32)
    return lambda: samples(lambda: net(query, key, positions).asnumpy())


def over_read(code_type: str, ratio: int) -> list[str]:
    net = Layers(FILLED, code_type, FILLED)
    read = copies.reader(net.parts * LAYERS)
    times = median_ms({"ours": _step(net, ratio, FILLED - 1), "read": lambda: samples(read)}, rounds=9)
    slowness = times["ours"] / times["read"]
    mark = f" {tables.MISSED}" if ratio == 1 and slowness > MOST_OVER_READ else ""
    return [
        code_type,
        str(HEADS * ratio),
        *(f"{times[name] / LAYERS:.3f}" for name in ("ours", "read")),
        f"{slowness:.2f}{mark}",
        str(MOST_OVER_READ) if ratio == 1 else "none",
    ]


def by_max_length() -> str:
    steps = {str(length): _step(Layers(length, "int8", POSITION), 1, POSITION) for length in LENGTHS}
    short, long = (1e3 * time / LAYERS for time in median_ms(steps, rounds=50).values())
    mark = f" {tables.MISSED}" if abs(long / short - 1) > MOST_DIFFERENCE else ""
    return (
        f"At position {POSITION}, a layer takes {short:.1f} µs if `max_length` is {LENGTHS[0]:,}, and"
        f" {long:.1f} µs if it is {LENGTHS[1]:,} (within {MOST_DIFFERENCE:.0%}{mark})."
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--write", action="store_true", help="rewrite the table in docs/performance-cpu.md")
    options = parser.parse_args()
    ms.set_context(mode=ms.GRAPH_MODE)
    header = ["Codes", ">Query heads", ">ms_ops, ms", ">Read, ms", ">Over the read", ">Target"]
    rows = [over_read(code_type, ratio) for code_type in ("int8", "int4") for ratio in (1, 4)]
    text = "\n\n".join([document.table(header, rows), by_max_length(), machine()])
    print(text)
    if options.write:
        document.rewrite(document.DOCS / "performance-cpu.md", {"cache_attention": text})
    return int(tables.MISSED in text)


if __name__ == "__main__":
    sys.exit(main())
