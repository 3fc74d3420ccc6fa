import re
import signal
import subprocess
import sys
from pathlib import Path

import mindspore as ms
import numpy as np
import pytest
import safetensors.numpy
from mindspore import nn

import ms_ops
from ms_ops._tools.cli import main
from tests.networks import relative_error
from tests.pretrained.folders import DOWN, WRITTEN, copy_of, edit_tensors, holding, llama, state

pytestmark = pytest.mark.cpu_device

FLOAT = str(WRITTEN / "float")


@pytest.mark.parametrize("scheme, skip", [("w4a16", []), ("w8a8", ["*.mlp"]), ("w4a8", ["lm_head"])])
def test_a_converted_folder_loads_as_the_float_one_would(scheme, skip, capsys):
    folder = copy_of("float")
    edit_tensors(
        folder, lambda arrays: arrays.update({"lm_head.weight": arrays["model.embed_tokens.weight"].copy()})
    )
    edit_tensors(folder, lambda arrays: arrays.update({f"{DOWN}.weight": arrays[f"{DOWN}.weight"] * 1e-9}))
    (folder / "tokenizer.json").write_text("{}")
    assert main(["quantize", "float", "out", "--scheme", scheme, *(["--skip", *skip] if skip else [])]) == 0
    assert "100%" in capsys.readouterr().err
    assert sorted(one.name for one in Path("out").iterdir()) == [
        "config.json",
        "model.safetensors",
        "tokenizer.json",
    ]
    net, wanted = (
        ms_ops.load_pretrained(llama(), "out"),
        ms_ops.load_pretrained(llama(), folder, scheme, skip=skip),
    )
    assert state(net) == state(wanted) and ms_ops.report(net).layers == ms_ops.report(wanted).layers


def test_it_goes_by_names_and_a_wrong_guess_is_never_silent():
    Path("model").mkdir()
    Path("model/config.json").write_text('{"model_type": "gpt2"}')
    weight = np.random.default_rng(0).standard_normal((64, 64), np.float32)
    safetensors.numpy.save_file(
        {f"{name}.weight": weight for name in ("gate", "words", "c_proj")}, "model/model.safetensors"
    )
    assert main(["quantize", "model", "out", "--scheme", "w4a16"]) == 0
    net = holding(
        gate=nn.Dense(64, 64, has_bias=False),
        words=nn.Embedding(64, 64),
        c_proj=nn.Dense(64, 64, has_bias=False),
    )
    with pytest.raises(
        ValueError, match="c_proj.weight must stay float, as its groups lie along the other axis"
    ):
        ms_ops.load_pretrained(net, "out")
    ms_ops.load_pretrained(net, "out", skip=["c_proj"])
    assert relative_error(net.gate.weight, weight) == 0 and relative_error(net.c_proj.weight, weight) < 0.1
    assert net.words.scheme == "w4a16"
    assert relative_error(net.words(ms.Tensor([5, 2])), weight[[5, 2]]) < 0.1


def test_a_failure_changes_and_leaves_nothing(capsys, tmp_path):
    folder = copy_of("float")
    edit_tensors(folder, lambda arrays: arrays.update({f"{DOWN}.weight": arrays[f"{DOWN}.weight"] * np.nan}))
    Path("link").symlink_to("float")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    for arguments, words in [
        (["float", "out"], "holds NaN or Inf"),
        (["float", "float"], "float exists"),
        (["float", "link"], "link exists"),
        ([FLOAT, "a/b"], "does not exist"),
        ([FLOAT, "out", "--skip", "x"], "--skip 'x' matches nothing"),
        ([FLOAT, "out", "--group-size", "0"], "--group-size is 0"),
        ([str(WRITTEN / "awq"), "out"], "is quantized already"),
    ]:
        assert main(["quantize", *arguments, "--scheme", "w8a16"]) == 2
        assert words in capsys.readouterr().err
        assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


@pytest.mark.slow
def test_a_reader_that_stops_early_is_no_error():
    script = "import sys; from ms_ops._tools.cli import main; sys.exit(main(sys.argv[1:]))"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, "inspect", FLOAT], **pipes) as process:
        process.stdout.close()
        assert b"Broken pipe" not in process.stderr.read()
    assert process.returncode == 128 + signal.SIGPIPE


@pytest.mark.slow
def test_a_killed_run_leaves_nothing(tmp_path):
    script = (
        "import resource, signal, sys\n"
        "from ms_ops._tools.cli import main\n"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))\n"
        "main(sys.argv[1:])\n"
    )
    command = [sys.executable, "-B", "-c", script, "quantize", FLOAT, "out", "--scheme", "w8a16"]
    assert subprocess.run(command, capture_output=True).returncode == -signal.SIGXFSZ
    assert not list(tmp_path.iterdir())


def test_a_changed_byte_in_a_converted_folder_is_noticed():
    main(["quantize", FLOAT, "out", "--scheme", "w8a16"])
    data = bytearray(Path("out/model.safetensors").read_bytes())
    data[-1] ^= 1
    Path("out/model.safetensors").write_bytes(data)
    with pytest.raises(ValueError, match="codes in out/model.safetensors is damaged"):
        ms_ops.load_pretrained(llama(), "out")


@pytest.mark.parametrize(
    "name, line",
    [
        ("gptq_4bit_act_order", rf"{DOWN} +w4a16, groups of 16, act-order +32 x 64 +1.6 +6.25"),
        ("slim_mixed", r"model.layers.0.self_attn.q_proj +w8a8, per channel, static inputs +32 x 32"),
        ("ct_packed", r"model.layers.0.self_attn.o_proj +bfloat16 +32 x 32 +2.0 +16.00"),
        ("awq", ": awq, 7 quantized layers"),
        ("float", r"total +11488 +22.4 +16.00"),
    ],
)
def test_inspect_lists_a_folder(name, line, capsys):
    assert main(["inspect", str(WRITTEN / name)]) == 0
    assert re.search(line, capsys.readouterr().out)


def test_inspect_lists_a_saved_network(capsys):
    ms_ops.save(ms_ops.quantize(llama(), "w4a16"), "net.safetensors")
    assert main(["inspect", "net.safetensors"]) == 0
    assert re.search(rf"{DOWN} +w4a16, groups of 32 +32 x 64 +1.2 +5.00", capsys.readouterr().out)
    assert main(["inspect", str(WRITTEN.parents[1] / "convert/version_1/cast_to_float16.safetensors")]) == 0
    assert "ms_ops 1, 1 quantized" in capsys.readouterr().out
    assert main(["inspect", f"{FLOAT}/model.safetensors"]) == 2
    assert "name its folder" in capsys.readouterr().err


class Transposing(nn.Cell):
    def __init__(self):
        super().__init__()
        self.weight = ms.Parameter(ms.ops.ones((64, 32)))


ms_ops.register_layer(Transposing, lambda self, x: self.multiply(x), transposed=True)


@pytest.mark.parametrize("folder, scheme", [("model", "w4a16"), ("out", None)])
def test_a_layer_that_holds_its_weight_transposed(folder, scheme):
    Path("model").mkdir()
    Path("model/config.json").write_text('{"model_type": "gpt2"}')
    weight = np.random.default_rng(0).standard_normal((64, 32), np.float32)
    safetensors.numpy.save_file({"c_fc.weight": weight}, "model/model.safetensors")
    assert main(["quantize", "model", "out", "--scheme", "w4a16"]) == 0
    layer = ms_ops.load_pretrained(holding(c_fc=Transposing()), folder, scheme).c_fc
    assert layer.codes.shape == (32, 32) and 0 < relative_error(layer(ms.ops.eye(64)), weight) < 0.1
