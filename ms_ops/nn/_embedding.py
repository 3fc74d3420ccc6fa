from mindspore import Tensor, mint, nn, ops

from ms_ops._runtime.builtin import take_own_rows
from ms_ops.nn._quantized import Quantized


class QuantEmbedding(Quantized):
    """An embedding that looks tokens up in codes, which it may share with an output head."""

    replaces = (nn.Embedding, mint.nn.Embedding)

    @staticmethod
    def weight_name(layer: nn.Cell) -> str:
        return "embedding_table" if isinstance(layer, nn.Embedding) else "weight"

    @classmethod
    def obstacle(cls, layer: nn.Cell) -> str | None:
        if getattr(layer, "max_norm", None) is not None:
            return "max_norm rewrites its weight"
        return (
            "it multiplies by one-hot rows"
            if getattr(layer, "use_one_hot", False)
            else super().obstacle(layer)
        )

    @property
    def embedding_table(self) -> Tensor:
        return self.weight

    def construct(self, ids: Tensor) -> Tensor:
        flat = ids.reshape(-1)
        offset = None if self.offset is None else take_own_rows(self.offset, flat)
        rows = self._expand(take_own_rows(self.codes, flat), take_own_rows(self.scale, flat), offset)
        return self._as_float_type(ops.cast(rows, self._weight_type)).reshape(
            ops.shape(ids) + (self.in_channels,)
        )
