"""Folders as people save them load the same, and broken ones are named."""

import json
import shutil
from pathlib import Path

import mindspore as ms
import numpy as np
import pytest

import ms_ops
from tests.pretrained.folders import (
    DOWN,
    WRITTEN,
    copy_of,
    edit_json,
    edit_settings,
    edit_tensors,
    holding,
    llama,
    state,
)

pytestmark = pytest.mark.cpu_device

SHARD = "model-00002-of-00002.safetensors"
INDEX = "model.safetensors.index.json"
LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"


def shouted(value):
    """Layer names and patterns keep their case."""
    if isinstance(value, dict):
        return {
            key if "." in key else key.upper(): one if key in ("targets", "ignore") else shouted(one)
            for key, one in value.items()
        }
    return value.upper() if isinstance(value, str) else value


def rewritten(change):
    def rewrite(folder):
        for path in set(folder.glob("*.json")) - set(folder.glob("*.index.json")):
            path.write_bytes(change(json.loads(path.read_text())))

    return rewrite


def as_a_cache(folder):
    for place, path in enumerate(list(folder.iterdir())):
        path.symlink_to(Path("..") / path.rename(f"blob{place}"))


def with_side_file(name, settings=None):
    def move(folder):
        edit_json(
            folder / "config.json",
            lambda config: (folder / name).write_text(
                json.dumps((config.pop("quantization_config"), settings)[bool(settings)])
            ),
        )

    return move


def with_leftovers(arrays):
    arrays[f"{DOWN}.bias"] = np.zeros(32, np.float16)
    arrays["model.layers.0.self_attn.rotary_emb.inv_freq"] = np.ones(8, np.float32)


ANY_FORMAT = {
    "capitals": rewritten(lambda content: json.dumps(shouted(content)).encode()),
    "byte-order mark": rewritten(
        lambda content: json.dumps(content, indent=1).replace("\n", "\r\n").encode("utf-8-sig")
    ),
    "UTF-16": rewritten(lambda content: json.dumps(content).encode("utf-16")),
    "cache": as_a_cache,
}
HARMLESS = [(name, how) for name in ("gptq_v2", "ct_packed", "slim_w4a16") for how in ANY_FORMAT]
OTHER_WAYS = {
    "extra keys": ("awq", lambda folder: edit_settings(folder, mine={"a": 1}, other=None)),
    "AutoAWQ's keys": (
        "awq",
        with_side_file("quant_config.json", {"w_bit": 4, "q_group_size": 16, "version": "GEMM"}),
    ),
    "extra keys with dots": (
        "slim_w8a8",
        lambda folder: edit_json(
            folder / "quant_model_description.json", lambda content: content.update({"tool.version": 3})
        ),
    ),
    "side file": ("gptq_v2", with_side_file("quantize_config.json")),
    "no index": ("awq", lambda folder: (folder / INDEX).unlink()),
    "macOS": ("gptq_8bit", lambda folder: (folder / "._gptq_model.safetensors").write_text("resource fork")),
    "adapter": (
        "ct_packed",
        lambda folder: shutil.copy(WRITTEN / "awq" / SHARD, folder / "adapter_model.safetensors"),
    ),
    "leftovers": ("gptq_8bit", lambda folder: edit_tensors(folder, with_leftovers)),
}
WAYS = {f"{name} {how}": (name, ANY_FORMAT[how]) for name, how in HARMLESS} | OTHER_WAYS


@pytest.mark.parametrize("way", WAYS)
def test_it_loads_the_same(way):
    name, change = WAYS[way]
    change(folder := copy_of(name))
    assert state(ms_ops.load_pretrained(llama(), str(folder))) == state(
        ms_ops.load_pretrained(llama(), WRITTEN / name)
    )


def settings(**changes):
    return lambda folder: edit_settings(folder, **changes)


def every_config(old, new):
    def change(folder):
        for path in folder.glob("*.json"):
            path.write_text(path.read_text().replace(old, new))

    return change


def tensor(name, value):
    return lambda folder: edit_tensors(folder, lambda arrays: arrays.update({name: value(arrays.get(name))}))


def without(*names):
    return lambda folder: [(folder / name).unlink() for name in names]


def text(name, content):
    return lambda folder: (folder / name).write_text(content)


def unchanged(folder):
    pass


def pickled(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")


BROKEN = [
    (
        "awq",
        lambda folder: (folder / SHARD).write_bytes((folder / SHARD).read_bytes()[:-3]),
        f"{SHARD} is truncated",
    ),
    ("awq", without(SHARD), f"{SHARD} is missing"),
    ("awq", without(SHARD, INDEX), f"{SHARD} is missing"),
    ("awq", text(SHARD, LFS), f"{SHARD} is a Git LFS pointer"),
    ("awq", text("config.json", LFS), "config.json is a Git LFS pointer"),
    ("awq", text("config.json", '{"a": 1,}'), "config.json is not valid JSON: .* line 1"),
    ("awq", text("config.json", "{}"), "belongs to a quantized layer, which .*config.json does not describe"),
    ("awq", every_config(f'"{SHARD}', f'"../awq/{SHARD}'), f"{INDEX} names .* outside its folder"),
    (
        "awq",
        settings(group_size=32),
        r"config.json contradicts the tensors: .*scales in .* should have \[1, ",
    ),
    ("awq", settings(group_size="16"), "group_size is '16' in .*config.json; it must be a whole number"),
    ("awq", settings(version="gemv"), "the AWQ layout 'gemv'"),
    ("awq", settings(quant_method="fp8"), "config.json asks for the quant_method 'fp8'"),
    ("awq", settings(quant_method="gptq"), "config.json contradicts the tensors"),
    ("float", pickled, "pytorch_model.bin is a pickle"),
    ("float", text("quantize_config.json", '{"bits": 4}'), "it says gptq, and no layer is in that format"),
    (
        "float",
        tensor("extra", lambda _: np.ones(2)),
        r"the network lacks extra \(extra in .*model.safetensors",
    ),
    ("float", tensor(f"{DOWN}.bias", lambda _: np.ones(32)), f"the network lacks {DOWN}.bias"),
    (
        "float",
        lambda folder: edit_tensors(folder, lambda arrays: arrays.pop("model.norm.weight")),
        "the files lack model.norm.weight",
    ),
    ("float", tensor(f"{DOWN}.weight", lambda one: one[:8]), r"down_proj.weight in .* has shape \[8, 64\]"),
    ("float", tensor(f"{DOWN}.weight", lambda one: one.astype(np.int8)), "down_proj.weight in .* is int8"),
    ("float", tensor("lm_head.weight", lambda _: np.ones((32, 32))), "differ, and the network ties them"),
    ("gptq_3bit", unchanged, "3-bit GPTQ"),
    ("gptq_v2", settings(bits=8), "the settings disagree: bits is 8 in .*config.json, and bits is 4 in"),
    ("gptq_8bit", every_config('"bits": 8', '"bits": 4'), "quantize_config.json contradicts the tensors"),
    ("gptq_auto_round", settings(checkpoint_format="gptq_v2"), "not symmetric in version 2"),
    ("gptq_auto_round", settings(checkpoint_format="marlin"), "the GPTQ format 'marlin'"),
    (
        "gptq_4bit_act_order",
        tensor(f"{DOWN}.g_idx", lambda one: one + 1),
        "g_idx in .*16g.safetensors is out of range",
    ),
    ("gptq_4bit_act_order", tensor(f"{DOWN}.g_idx", lambda one: one // 2), "g_idx in .* needs equal groups"),
    (
        "gptq_4bit_act_order",
        tensor(f"{DOWN}.scales", lambda one: one * np.inf),
        "scales in .* holds NaN or Inf",
    ),
    ("ct_fp8", unchanged, r"the format 'float-quantized' \(float8 by channel\)"),
    ("ct_mxfp4", unchanged, "the format 'mxfp4-pack-quantized'"),
    ("ct_packed", settings(kv_cache_scheme={"num_bits": 8}), "a kv_cache_scheme"),
    (
        "ct_act_order",
        every_config('"num_bits": 4', '"num_bits": 8'),
        r"weight_packed in .* is not \[32, 64\] in 8 bits",
    ),
    ("ct_int8_dynamic", every_config('"symmetric": true', '"symmetric": false'), "dynamic asymmetric inputs"),
    ("slim_w8a8", every_config('"W8A8"', '"W8A8_MXFP8"'), "description.json asks for W8A8_MXFP8 in model"),
    ("slim_w8a8_dynamic", every_config('"W8A8_DYNAMIC"', '"W8A8"'), "the files lack .*input_scale"),
]


@pytest.mark.parametrize("name, damage, words", BROKEN, ids=[words for *_, words in BROKEN])
def test_the_cause_is_named_and_the_network_is_untouched(name, damage, words):
    damage(folder := copy_of(name))
    net = llama()
    before = state(net)
    with pytest.raises(ValueError, match=f"^load_pretrained: .*{words}"):
        ms_ops.load_pretrained(net, folder)
    assert state(net) == before


def test_bad_arguments():
    with pytest.raises(FileNotFoundError, match="load_pretrained: missing is not a folder"):
        ms_ops.load_pretrained(llama(), "missing")
    with pytest.raises(ValueError, match=r"stands for \[.*64.*\], and the network needs \[.*48"):
        ms_ops.load_pretrained(llama(width=48), WRITTEN / "awq")
    with pytest.raises(ValueError, match="net is quantized already"):
        ms_ops.load_pretrained(ms_ops.quantize(llama(), "w8a16"), WRITTEN / "awq")
    with pytest.raises(ValueError, match="load_pretrained: skip pattern 'nothing' matches no cell"):
        ms_ops.load_pretrained(llama(), WRITTEN / "awq", skip=["nothing"])
    with pytest.raises(ValueError, match="group_size is given; it needs a scheme"):
        ms_ops.load_pretrained(llama(), WRITTEN / "float", group_size=8)
    with pytest.raises(ValueError, match="both .* stand for x"):
        ms_ops.load_pretrained(llama(), WRITTEN / "float", rename=lambda _: "x")


def test_values_that_the_network_cannot_hold():
    tensor(f"{DOWN}.weight", lambda one: one * 1e6)(folder := copy_of("float"))
    with pytest.raises(ValueError, match="too large for .*down_proj.weight, which is float16"):
        ms_ops.load_pretrained(llama(dtype=ms.float16), folder)
    tensor(f"{DOWN}.weight", lambda one: one * np.nan)(folder)
    with pytest.raises(ValueError, match="down_proj.weight in .* holds NaN or Inf"):
        ms_ops.load_pretrained(llama(), folder, "w4a16")


def test_codes_for_a_cell_of_an_unknown_type_need_skip():
    net = llama()
    net.model.layers[0].mlp.down_proj = own = holding(weight=ms.Parameter(ms.ops.ones((32, 64))))
    with pytest.raises(ValueError, match="must stay float, as its cell is of a type .* `skip`"):
        ms_ops.load_pretrained(net, WRITTEN / "awq")
    ms_ops.load_pretrained(net, WRITTEN / "awq", skip=[DOWN])
    np.testing.assert_array_equal(
        own.weight.asnumpy(), np.load(WRITTEN / "awq/expected.npz")[f"{DOWN}.weight"]
    )
