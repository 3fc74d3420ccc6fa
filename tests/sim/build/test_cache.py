"""The compile cache: what it rebuilds, what it shares, and what it survives."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ms_ops.sim import Kernel
from ms_ops.sim._build import store, targets
from ms_ops.sim._build.compiler import Compiler, Unit

SOURCE = '#include "value.h"\nextern "C" int Value() { return VALUE; }\n'


class Workshop:
    """Sources, a cache, and a compiler that logs each run and first runs a script of the test's choice."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.cache, self.wrapper = folder / "sources", folder / "cache" / "sim", folder / "cxx"
        self.log, self.before = folder / "log", folder / "before"
        self.wrapper.write_text(
            f'#!/bin/sh\ncase " $* " in *" -E "*) step=preprocess;; *) step=compile;; esac\n'
            f'echo $step >> {self.log}\n. {self.before}\nexec {shutil.which("c++")} "$@"\n'
        )
        self.wrapper.chmod(0o755)
        self.before.touch()
        self.log.touch()
        monkeypatch.setenv("CXX", str(self.wrapper))
        monkeypatch.setenv("MS_OPS_CACHE_DIR", str(self.cache.parent))
        self.write("src/main.cpp", SOURCE)
        self.write("include/value.h", "#define VALUE 1\n")

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def build(self, *macros, flags=(), base=None):
        unit = Unit("main.cpp", '#include "src/main.cpp"\n', ".so", ("-fPIC", *flags), ("include",), macros)
        return Compiler(base or self.folder, store.Store(self.cache)).compile(unit)

    def value(self, *macros):
        return ctypes.CDLL(str(self.build(*macros))).Value()

    def steps(self):
        steps = self.log.read_text().split()
        self.log.write_text("")
        return steps

    def start_host_build(self, **options):
        """As the launcher does it: the real script, in a process of its own."""
        self.write("op_host/op.cpp", "#define OP_ADD(Type) int Type\nOP_ADD(Op);\n")
        script = Path(targets.__file__).parents[1] / "_build_command.py"
        command = [sys.executable, "-S", script, self.folder, "host", self.folder, "Op"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    return Workshop(tmp_path, monkeypatch)


def test_a_second_build_runs_no_compiler_even_from_a_copy_of_the_sources(shop, tmp_path):
    first = shop.build()
    assert shop.steps() == ["preprocess", "compile"]
    assert shop.build() == shop.build(base=shutil.copytree(shop.folder, tmp_path / "copy")) == first
    assert shop.steps() == []


def test_an_edit_that_keeps_size_and_time_is_seen(shop):
    header = shop.folder / "include/value.h"
    assert shop.value() == 1
    status = header.stat()
    header.write_text("#define VALUE 2\n")
    os.utime(header, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert shop.value() == 2


@pytest.mark.parametrize(
    ("include", "new_file"),
    [
        ("#define VALUE 1", "src/value.h"),  # Hides the old header.
        (
            '#if __has_include("extra.h")\n#include "extra.h"\n#else\n#define VALUE 1\n#endif',
            "include/extra.h",
        ),
        ('\ufeff#include "named.h"', "include/named.h"),
        ('#define NAME "named.h"\n#include NAME', "include/named.h"),
    ],
)
def test_every_way_to_reach_other_text_is_seen(shop, include, new_file):
    shop.write("include/value.h", include + "\n")
    shop.write("include/named.h", "#define VALUE 1\n")
    assert shop.value() == 1
    shop.write(new_file, "#define VALUE 2\n")
    assert shop.value() == 2


def test_what_the_source_never_uses_causes_no_rebuild(shop):
    shop.write("include/value.h", '#ifdef OTHER\n#include "other.h"\n#endif\n')
    first = shop.build("VALUE=1", "UNUSED=1")
    shop.write("include/other.h", "int other;\n")
    shop.write("src/neighbour.cpp", "int neighbour;\n")
    assert shop.build("VALUE=1", "UNUSED=2") == first
    assert shop.steps().count("compile") == 1
    assert shop.value("VALUE=7") == 7


def test_flags_and_the_compiler_are_part_of_the_key(shop):
    built = {shop.build(), shop.build(flags=["-fwrapv"])}
    shop.wrapper.write_text(shop.wrapper.read_text() + "# Upgraded.\n")
    assert len(built | {shop.build()}) == 3


@pytest.mark.parametrize(("step", "first_value"), [("preprocess", 2), ("compile", 1)])
def test_an_edit_during_a_build_leaves_no_stale_entry(shop, step, first_value):
    shop.before.write_text(f"[ $step = {step} ] && echo '#define VALUE 2' > include/value.h\n")
    assert shop.value() == first_value
    shop.before.write_text("")
    assert shop.value() == 2
    shop.write("include/value.h", "#define VALUE 1\n")
    assert shop.value() == 1


def test_a_failed_compile_names_the_line_and_is_not_cached(shop):
    shop.write("include/value.h", "#define VALUE missing\n")
    with pytest.raises(store.BuildError, match=r"(?s)main.cpp does not compile.*src/main.cpp:2.*missing"):
        shop.build()
    assert list(shop.cache.iterdir()) == []


def test_two_processes_fill_the_cache_at_once_and_compile_once(shop):
    # The first compile lasts until both have preprocessed, so they do overlap.
    shop.before.write_text(f"while [ $(grep -c preprocess {shop.log}) -lt 2 ]; do sleep 0.02; done\n")
    builds = [shop.start_host_build() for _ in range(2)]
    (answer,) = {build.communicate(timeout=120)[0] for build in builds}
    assert shop.steps().count("compile") == 1
    assert ctypes.CDLL(answer.removeprefix("built "))


def test_a_killed_compile_does_no_harm(shop):
    shop.before.write_text(
        "[ $step = compile ] && { for out; do :; done; echo torn > $out; kill -KILL 0; }\n"
    )
    killed = shop.start_host_build(start_new_session=True)  # So that `kill 0` reaches that build alone.
    killed.communicate(timeout=120)
    assert killed.returncode == -signal.SIGKILL
    assert [draft.read_text() for draft in shop.cache.glob("*.draft")] == ["torn\n"]
    shop.before.write_text("")
    assert ctypes.CDLL(shop.start_host_build().communicate(timeout=120)[0].removeprefix("built "))


def test_deleting_entries_does_no_harm(shop):
    shop.build().unlink()
    assert shop.value() == 1


def test_entries_unused_for_a_month_are_dropped(shop):
    unused, used = shop.build(flags=["-O1"]), shop.build()
    long_ago = time.time() - 31 * 24 * 3600
    for entry in shop.cache.iterdir():
        os.utime(entry, (long_ago, long_ago))
    shop.build()
    shop.build(flags=["-O2"])
    assert (unused.exists(), used.exists()) == (False, True)


def test_the_runtime_builds_by_object_announces_itself_once_and_writes_only_to_the_cache(shop, capsys):
    shop.write("sim/core/one.cpp", 'extern "C" int One() { return 1; }\n')
    shop.write("sim/host/two.cpp", 'extern "C" int One();\nextern "C" int Two() { return One() * 2; }\n')
    files = sorted(shop.folder.rglob("*"))
    assert ctypes.CDLL(str(targets.runtime(shop.folder))).Two() == 2
    assert capsys.readouterr().err.count("\n") == 1
    targets.runtime(shop.folder)
    assert capsys.readouterr().err == ""
    shop.steps()
    shop.write("sim/core/one.cpp", 'extern "C" int One() { return 4; }\n')
    assert ctypes.CDLL(str(targets.runtime(shop.folder))).Two() == 8
    assert shop.steps() == ["preprocess", "compile", "compile"]  # One object, and the link.
    assert sorted(shop.folder.rglob("*")) == files


def test_chips_with_the_same_cores_share_a_kernel():
    source = Path(__file__).parents[3] / "examples/own_kernel/scale_add.cpp"
    assert (
        Kernel(source, "ascend910b")._library
        == Kernel(source, "ascend910_93", defines={"UNUSED": 1})._library
    )


@pytest.fixture
def no_home(tmp_path, monkeypatch):
    """A cache folder under a file, which not even root can write."""
    (tmp_path / "file").touch()
    monkeypatch.delenv("MS_OPS_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    monkeypatch.setattr(store.tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"ms_ops-sim-{os.getuid()}"


def test_without_a_writable_home_the_cache_is_a_private_temporary_folder(no_home):
    assert store.default_folder() == no_home
    assert no_home.stat().st_mode & 0o777 == 0o700
    no_home.chmod(0o777)
    with pytest.raises(store.BuildError, match="set MS_OPS_CACHE_DIR"):
        store.default_folder()


def test_a_chosen_folder_that_cannot_be_written_is_an_error(no_home, tmp_path, monkeypatch):
    monkeypatch.setenv("MS_OPS_CACHE_DIR", str(tmp_path / "file"))
    with pytest.raises(store.BuildError, match="MS_OPS_CACHE_DIR is .*cannot be written"):
        store.default_folder()


@pytest.mark.parametrize(("cxx", "message"), [("", r"install g\+\+ or clang\+\+"), ("gxx", "CXX is 'gxx'")])
def test_a_missing_compiler_is_explained(shop, tmp_path, monkeypatch, cxx, message):
    monkeypatch.setenv("CXX", cxx)
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    with pytest.raises(store.BuildError, match=message):
        shop.build()
