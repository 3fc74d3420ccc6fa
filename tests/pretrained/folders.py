"""The tiny Llama of `written/`, and ways to change a copy of its folders."""

import json
import shutil
from pathlib import Path

import mindspore as ms
import safetensors.numpy
from mindspore import nn

import ms_ops

WRITTEN = Path(__file__).with_name("written")
DOWN = "model.layers.0.mlp.down_proj"


def holding(**members):
    cell = nn.Cell()
    for name, member in members.items():
        setattr(cell, name, member)
    return cell


def llama(tied=True, dtype=ms.float32, width=64):
    """Only its tensors: it has no `construct`."""

    def dense(inputs, outputs, has_bias=False):
        return nn.Dense(inputs, outputs, "ones", "ones", has_bias, dtype=dtype)

    def norm():
        return holding(weight=ms.Parameter(ms.ops.ones(32, dtype)))

    block = holding(
        self_attn=holding(**{f"{letter}_proj": dense(32, 32, True) for letter in "qkvo"}),
        mlp=holding(gate_proj=dense(32, width), up_proj=dense(32, width), down_proj=dense(width, 32)),
        input_layernorm=norm(),
        post_attention_layernorm=norm(),
    )
    model = holding(
        embed_tokens=nn.Embedding(32, 32, False, ms.ops.ones((32, 32), dtype), dtype),
        layers=nn.CellList([block]),
        norm=norm(),
    )
    net = holding(model=model, lm_head=dense(32, 32))
    if tied:
        net.lm_head.weight = model.embed_tokens.embedding_table
    return net


def state(net):
    return {name: (one.dtype, ms_ops.to_numpy(one).tobytes()) for name, one in net.parameters_and_names()}


def copy_of(name):
    return Path(shutil.copytree(WRITTEN / name, name))


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def edit_settings(folder, **changes):
    edit_json(folder / "config.json", lambda config: config["quantization_config"].update(changes))


def edit_tensors(folder, change):
    [path] = folder.glob("*.safetensors")
    arrays = safetensors.numpy.load_file(path)
    change(arrays)
    safetensors.numpy.save_file(arrays, path)
