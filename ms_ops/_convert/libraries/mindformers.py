"""The layers of mindformers 1.9 and 2.0. Each computes in its own dtype, and returns its input's."""

from types import ModuleType
from typing import Any

from mindspore import Tensor, ops

from ms_ops.nn._registered import register_embedding, register_layer


def _is_transposed(layer: Any) -> bool:
    return not layer.transpose_b


def _product(layer: Any, x: Tensor, bias: Tensor | None) -> Tensor:
    return ops.cast(layer.multiply(ops.cast(x, layer.compute_dtype), bias), x.dtype)


def _times_given(layer: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """A tied output head is called with the embedding's table, which takes the place of its own weight."""
    rows = ops.cast(x, layer.compute_dtype).reshape(-1, x.shape[-1])
    y = layer.matmul(rows, ops.cast(weight, layer.compute_dtype))
    y = y if bias is None else y + ops.cast(bias, layer.compute_dtype)
    return ops.cast(y, x.dtype).reshape(x.shape[:-1] + y.shape[-1:])


def _register_linear(layer_type: Any, module: ModuleType) -> None:
    def construct(self: Any, x: Tensor, group_list: Any = None) -> Tensor:
        rows = ops.cast(x, self.dtype).reshape(-1, self.in_channels)
        y = self.multiply(rows, self.bias if self.has_bias else None)
        y = self.activation(y) if self.activation_flag else y
        return ops.cast(y, x.dtype).reshape(ops.shape(x)[:-1] + (self.out_channels,))

    def obstacle(layer: Any) -> str | None:
        return "it holds several experts" if layer.expert_flag else None

    register_layer(layer_type, construct, transposed=_is_transposed, obstacle=obstacle)


def _register_embedding(layer_type: Any, module: ModuleType) -> None:
    def construct(self: Any, input_ids: Tensor) -> Tensor:
        return self.look_up(input_ids.reshape(-1) if self.rmsnorm_compute_2d else input_ids)

    register_embedding(layer_type, construct, "embedding_weight")


def _inference_obstacle(layer: Any) -> str | None:
    method = type(layer.quant_method).__name__
    return None if method == "UnquantizedLinearMethod" else f"it multiplies by its own {method}"


def _register_inference(layer_type: Any, module: ModuleType) -> None:
    if not hasattr(module, "UnquantizedLinearMethod"):
        reason = "this version of mindformers communicates in a way that ms_ops does not know"
        register_layer(layer_type, layer_type.construct, obstacle=lambda _: reason)
    elif layer_type.__name__ == "ColumnParallelLinear":
        _register_inference_column(layer_type, module)
    else:
        _register_inference_row(layer_type, module)


def _register_inference_column(layer_type: Any, module: ModuleType) -> None:
    def construct(self: Any, input_: Tensor, weight: Tensor | None = None) -> Tensor:
        if weight is None:
            y = _product(self, input_, self.bias)
        else:
            y = _times_given(self, input_, weight, self.bias)
        return module.gather_from_model_parallel_region(y, self.tp_group) if self.gather_output else y

    register_layer(layer_type, construct, transposed=_is_transposed, obstacle=_inference_obstacle)


def _register_inference_row(layer_type: Any, module: ModuleType) -> None:
    def construct(self: Any, input_: Tensor) -> Tensor:
        x = (
            input_
            if self.input_is_parallel
            else module.scatter_to_model_parallel_region(input_, self.tp_group)
        )
        y = _product(self, x, None if self.tp_group.rank else self.bias)  # The sum has the bias once.
        if self.delay_allreduce or self.tp_group.size == 1:
            return y
        if getattr(self, "is_pynative", False):
            return module.all_reduce(y, group=self.tp_group.group)[0]
        return module.reduce_from_model_parallel_region(y, self.tp_group)

    register_layer(layer_type, construct, transposed=_is_transposed, obstacle=_inference_obstacle)


def _register_training(layer_type: Any, module: ModuleType) -> None:
    def construct(self: Any, input_: Tensor, weight: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        added, returned = (None, self.bias) if self.skip_bias_add else (self.bias, None)
        if weight is None:
            return _product(self, input_, added), returned
        return _times_given(self, input_, weight, added), returned

    def obstacle(layer: Any) -> str | None:
        if (layer.config.tensor_model_parallel_size or 1) > 1:
            return "MindSpore's compiler splits it over devices, and cannot split a quantized layer"
        return None

    register_layer(layer_type, construct, transposed=_is_transposed, obstacle=obstacle)


_INFERENCE = "mindformers.parallel_core.inference.tensor_parallel.layers"
_TRAINING = "mindformers.parallel_core.training_graph.tensor_parallel.layers"
REGISTRARS: dict[str, Any] = {
    "mindformers.modules.layers.Linear": _register_linear,
    "mindformers.models.llama.llama_layer.LlamaEmbedding": _register_embedding,
    f"{_INFERENCE}.ColumnParallelLinear": _register_inference,
    f"{_INFERENCE}.RowParallelLinear": _register_inference,
    f"{_TRAINING}.ColumnParallelLinear": _register_training,
    f"{_TRAINING}.RowParallelLinear": _register_training,
}
