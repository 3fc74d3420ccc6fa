"""Trains a small hyper-connection (mHC) network in graph mode, on ms_ops and on MindSpore's built-ins."""

import argparse
import sys
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Parameter, Tensor, nn, ops
from tqdm import tqdm

import ms_ops

FEATURES, HIDDEN, STREAMS, BLOCKS, BATCH = 8, 32, 4, 2, 64
KEEP = 0.9  # Dropout's share of surviving activations.


class FeedForward(nn.Cell):
    def __init__(self, fused: bool) -> None:
        super().__init__()
        self.up, self.down, self.fused = nn.Dense(HIDDEN, 2 * HIDDEN), nn.Dense(2 * HIDDEN, HIDDEN), fused

    def construct(self, x: Tensor, mask: Tensor) -> Tensor:
        x = ops.silu(self.up(x))
        x = ms_ops.masked_scale(x, mask, 1 / KEEP) if self.fused else x * mask.astype(x.dtype) / KEEP
        return self.down(x)


class BuiltinHyperConnection(nn.Cell):
    """`ms_ops.nn.HyperConnection` written out, with the same parameters."""

    def __init__(self, sublayer: nn.Cell, hidden_size: int, streams: int) -> None:
        super().__init__()
        self.sublayer, self.sizes = sublayer, [streams, streams, streams * streams]
        self.weight = Parameter(ops.zeros((sum(self.sizes), streams * hidden_size)))
        self.gain = Parameter(ops.zeros(3))
        self.bias = Parameter(ops.zeros(sum(self.sizes)))

    def construct(self, residual: Tensor, mask: Tensor) -> Tensor:
        flat = residual.flatten(start_dim=1)
        normalised = flat * ops.rsqrt((flat * flat).mean(-1, True) + 1e-6)
        mixes, biases = ops.split(normalised @ self.weight.T, self.sizes, 1), ops.split(self.bias, self.sizes)
        pre = ops.sigmoid(mixes[0] * self.gain[0] + biases[0])
        post = 2 * ops.sigmoid(mixes[1] * self.gain[1] + biases[1])
        comb = ops.exp(mixes[2] * self.gain[2] + biases[2]).reshape(-1, STREAMS, STREAMS)
        for _ in range(20):
            comb = comb / (comb.sum(-1, keepdims=True) + 1e-6)
            comb = comb / (comb.sum(-2, keepdims=True) + 1e-6)
        x = self.sublayer((pre.expand_dims(-1) * residual).sum(1), mask)
        return post.expand_dims(-1) * x.expand_dims(1) + ops.bmm(comb.swapaxes(1, 2), residual)


class Regressor(nn.Cell):
    """Gives the loss on a batch. The masks are inputs, so that both networks drop the same activations."""

    def __init__(self, fused: bool) -> None:
        super().__init__()
        connection = ms_ops.nn.HyperConnection if fused else BuiltinHyperConnection
        self.embed, self.head = nn.Dense(FEATURES, HIDDEN), nn.Dense(HIDDEN, 1)
        self.blocks = nn.CellList([connection(FeedForward(fused), HIDDEN, STREAMS) for _ in range(BLOCKS)])

    def construct(self, x: Tensor, target: Tensor, masks: Tensor) -> Tensor:
        streams = ops.tile(self.embed(x).expand_dims(1), (1, STREAMS, 1))
        for index, block in enumerate(self.blocks):
            streams = block(streams, masks[index])
        return ((self.head(streams.mean(1)) - target) ** 2).mean()


def batch(rng: np.random.Generator) -> tuple[Any, ...]:
    x = rng.standard_normal((BATCH, FEATURES), np.float32)
    target = np.sin(2 * x[:, :1]) + x[:, 1:2] * x[:, 2:3]
    return Tensor(x), Tensor(target), Tensor(rng.random((BLOCKS, BATCH, 2 * HIDDEN)) < KEEP)


def train(net: nn.Cell, steps: int, label: str) -> np.ndarray:
    step = nn.TrainOneStepCell(net, nn.Adam(net.trainable_params(), 3e-3)).set_train()
    rng = np.random.default_rng(0)
    rounds = tqdm(range(steps), f"compiling and training on {label}", leave=False, disable=None)
    return np.array([float(step(*batch(rng))) for _ in rounds])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=300, help="training steps (default: 300)")
    steps = parser.parse_args().steps
    if steps < 1:
        parser.error(f"--steps is {steps}; it must be at least 1")

    ms.set_context(mode=ms.GRAPH_MODE)
    ms.set_seed(0)
    fused, builtin = Regressor(fused=True), Regressor(fused=False)
    for source, copy in zip(fused.trainable_params(), builtin.trainable_params(), strict=True):
        copy.set_data(Tensor(source.asnumpy().copy()))
    ours, theirs = train(fused, steps, "ms_ops"), train(builtin, steps, "built-ins")

    print("step    ms_ops  built-ins")
    for step in np.unique(np.linspace(0, steps - 1, 11).astype(int)):
        print(f"{step + 1:4}  {ours[step]:8.5f}  {theirs[step]:9.5f}")
    difference = np.abs(ours / theirs - 1).max()
    print(f"largest relative difference in any step's loss: {difference:.1e}")
    if not difference < 1e-3:
        sys.exit("error: the loss curves differ")


if __name__ == "__main__":
    main()
