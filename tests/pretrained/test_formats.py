"""Files that each format's own tool wrote give that tool's weights and outputs."""

import copy

import mindspore as ms
import numpy as np
import pytest
import safetensors.numpy

import ms_ops
from ms_ops._convert import network
from tests.networks import normal, relative_error
from tests.pretrained.folders import DOWN, WRITTEN, llama, state

pytestmark = pytest.mark.cpu_device

FORMATS = sorted(path.parent.name for path in WRITTEN.glob("*/expected.npz"))
VARIED = {
    "gptq_4bit_act_order": DOWN,
    "ct_int8_static": "model.layers.0.self_attn.q_proj",
    "ct_packed": "model.layers.0.self_attn.q_proj",
}
# These tools' simulations round inputs in their own way, so the outputs differ by that rounding:
# compressed-tensors divides by 127.5, and msModelSlim's older one has an offset, or rounds 16-bit inputs too.
OWN_ROUNDING = dict.fromkeys(("ct_int8_dynamic", "ct_w4a8", "slim_w8a8_dynamic"), 0.02)
OWN_ROUNDING |= dict.fromkeys(("slim_w4a16", "slim_w4a16_unpacked"), 2e-3)


def loaded_layer(name):
    return network.layers(ms_ops.load_pretrained(llama(), WRITTEN / name))[VARIED[name]]


@pytest.mark.parametrize("name", FORMATS)
def test_weights_and_outputs_are_the_tools(name):
    net, expected = ms_ops.load_pretrained(llama(), WRITTEN / name), np.load(WRITTEN / name / "expected.npz")
    layers = network.layers(net)
    assert {row.name for row in ms_ops.report(net).layers} == {key.rpartition(".")[0] for key in expected}
    for key, wanted in expected.items():
        layer = layers[key.rpartition(".")[0]]
        if key.endswith("weight"):
            # msModelSlim's files hold a product of two scales, or both factors, which costs a rounding.
            rounded = layer._scheme.quantizes_inputs and name.startswith("slim")
            np.testing.assert_allclose(layer.weight.asnumpy(), wanted, rtol=2**-22 if rounded else 0)
        else:
            bound = OWN_ROUNDING.get(name, 2e-4)
            assert relative_error(layer(normal(2, layer.in_channels)), wanted) < bound, key


@pytest.mark.parametrize("name", VARIED)
def test_it_is_saved_and_loaded_as_any_other_network(name):
    net = ms_ops.load_pretrained(llama(), WRITTEN / name, "w8a16")
    ms_ops.save(net, "net.safetensors")
    loaded = ms_ops.load(llama(), "net.safetensors")
    assert state(loaded) == state(net) and ms_ops.report(loaded) == ms_ops.report(net)
    layer, twin = (network.layers(one)[VARIED[name]] for one in (net, loaded))
    x = normal(3, layer.in_channels)
    np.testing.assert_array_equal(twin(x).asnumpy(), layer(x).asnumpy())


def test_a_ckpt_with_a_column_order_is_refused_by_a_plain_layer():
    ms.save_checkpoint(ms_ops.load_pretrained(llama(), WRITTEN / "gptq_4bit_act_order"), "net.ckpt")
    plain = ms_ops.quantize(llama(), "w4a16", 16, skip=["lm_head"])
    with pytest.raises(ValueError, match="holds w4a16 in groups of 16, with another tool's reordered"):
        ms.load_param_into_net(plain, ms.load_checkpoint("net.ckpt"))


@pytest.mark.parametrize("name", VARIED)
@pytest.mark.slow_with("ascend910b")
def test_the_new_kinds_of_layer_run_in_a_graph(name, graph_mode, cpu_or_910b):
    layer = loaded_layer(name)
    wanted = np.load(WRITTEN / name / "expected.npz")[f"{VARIED[name]}.output"]
    assert layer.takes_plain_codes == (name == "ct_packed")
    assert relative_error(layer(normal(1, 2, layer.in_channels))[0], wanted) < 2e-4


@pytest.mark.parametrize("name", ["gptq_4bit_act_order", "ct_int8_static"])
def test_gradients_reach_the_input_and_the_bias(name, eager_or_graph):
    layer = loaded_layer(name)
    x = normal(3, layer.in_channels)
    dx, biases = (
        eager_or_graph(ms.grad(layer, 0, layer.trainable_params()))(x)
        if layer.has_bias
        else (eager_or_graph(ms.grad(layer))(x), ())
    )
    assert relative_error(dx, np.ones((3, 32)) @ layer.weight.asnumpy()) < 1e-5
    assert [one.tolist() for one in biases] == [[3.0] * 32] * layer.has_bias


@pytest.mark.parametrize("name", ["gptq_4bit_act_order", "ct_int8_static"])
def test_any_input_that_a_dense_layer_takes(name):
    layer = loaded_layer(name)
    x = normal(2, layer.in_channels)
    y = layer(x)
    np.testing.assert_allclose(layer(x[1]).asnumpy(), y[1].asnumpy(), atol=1e-5)
    assert layer(normal(0, layer.in_channels)).asnumpy().shape == (0, 32)
    for dtype in (ms.float16, ms.bfloat16):
        narrow = layer(x.astype(dtype))
        assert narrow.dtype == dtype and relative_error(narrow, y) < 0.02
    x[0, 3] = float("nan")
    assert np.isnan(layer(x).asnumpy()).all(1).tolist() == [True, False]


def test_static_inputs_follow_mixed_precision(eager_or_graph):
    layer = copy.deepcopy(loaded_layer("ct_int8_static"))
    x = normal(2, 32).half()
    wanted = layer(x).asnumpy()
    net = ms.nn.SequentialCell(layer).to_float(ms.float16)
    np.testing.assert_array_equal(eager_or_graph(net)(x.float()).asnumpy(), wanted, strict=True)


@pytest.mark.parametrize("name, gives_codes", [("slim_w8a8_dynamic", True), ("slim_w8a8", False)])
def test_a_shared_input_gives_codes_only_to_layers_that_round_by_token(name, gives_codes):
    net, x = llama(), normal(2, 32)
    mlp = net.model.layers[0].mlp
    mlp.shared = ms_ops.nn.SharedInput(mlp.gate_proj, mlp.up_proj)
    ms_ops.load_pretrained(net, WRITTEN / name)
    assert isinstance(mlp.shared(x), tuple) == gives_codes
    assert relative_error(mlp.up_proj(mlp.shared(x)), mlp.up_proj(x)) < 1e-6


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gptq_4bit_act_order", "ct_int8_static"])
def test_they_export_with_a_dynamic_batch(name, graph_mode):
    layer = loaded_layer(name)
    x = normal(5, layer.in_channels)
    ms.export(
        layer, ms.Tensor(shape=[None, x.shape[1]], dtype=ms.float32), file_name="layer", file_format="MINDIR"
    )
    np.testing.assert_array_equal(ms.nn.GraphCell(ms.load("layer.mindir"))(x).asnumpy(), layer(x).asnumpy())


def test_floats_are_filled_in_the_networks_dtype():
    stored = safetensors.numpy.load_file(WRITTEN / "float/model.safetensors")
    for dtype in (ms.float32, ms.bfloat16):
        net = ms_ops.load_pretrained(llama(tied=False, dtype=dtype), WRITTEN / "float")
        for name, one in net.parameters_and_names():
            key = name.replace("embedding_table", "weight").replace("lm_head", "model.embed_tokens")
            assert one.dtype == dtype and (ms_ops.to_numpy(one) == stored[key]).all()


@pytest.mark.parametrize("scheme, group_size", [("w4a16", 16), ("w8a8", None)])
def test_a_float_folder_is_quantized_as_by_quantize(scheme, group_size):
    options = {"scheme": scheme, "group_size": group_size, "skip": ["*.o_proj"]}
    with ms.nn.no_init_parameters():
        net = llama()
    assert ms_ops.load_pretrained(net, WRITTEN / "float", **options) is net
    net.init_parameters_data()
    wanted = ms_ops.quantize(ms_ops.load_pretrained(llama(), WRITTEN / "float"), **options)
    assert state(net) == state(wanted) and ms_ops.report(net) == ms_ops.report(wanted)
    assert net.lm_head.codes is net.model.embed_tokens.codes


def test_a_scheme_leaves_the_files_codes_and_skip_expands_them():
    folder = WRITTEN / "gptq_4bit_act_order"
    net = ms_ops.load_pretrained(llama(), folder, "w8a8", skip=["*.down_proj"])
    schemes = {row.name.rpartition(".")[2]: row.scheme for row in ms_ops.report(net).layers}
    assert (schemes["q_proj"], schemes["embed_tokens"]) == ("w4a16", "w8a16")
    assert ms_ops.report(net).skipped == {DOWN: "it matches '*.down_proj'"}
    weight = net.model.layers[0].mlp.down_proj.weight
    np.testing.assert_array_equal(weight.asnumpy(), np.load(folder / "expected.npz")[f"{DOWN}.weight"])


def test_rename_takes_a_function_or_a_dict():
    wanted = ms_ops.load_pretrained(llama(), WRITTEN / "awq").model
    net = ms_ops.load_pretrained(
        llama().model,
        WRITTEN / "awq",
        rename=lambda name: name.removeprefix("model.") if name.startswith("model.") else None,
    )
    assert state(net) == state(wanted)
    swap = {"gate_proj.weight": "up_proj.weight", "up_proj.qweight": "gate_proj.qweight"}
    swap = {f"model.layers.0.mlp.{old}": f"model.layers.0.mlp.{new}" for old, new in swap.items()}
    mlp = ms_ops.load_pretrained(llama(), WRITTEN / "awq", rename=swap).model.layers[0].mlp
    assert state(mlp.up_proj) == state(wanted.layers[0].mlp.gate_proj)
