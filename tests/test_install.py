"""Each way to install gives a working ms_ops, in a new environment and away from the checkout.

It installs the last commit, and fetches the dependencies with pip.
"""

import os
import subprocess
import sys

import pytest

from ms_ops._core import sources

pytestmark = pytest.mark.slow

COMMANDS = (["doctor"], ["verify", "--quick"], ["verify", "--quick", "--simulate", "ascend910b"])


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment.pop("ASCEND_HOME_PATH", None)
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stdout[-4000:]}{done.stderr[-4000:]}"
    return done.stdout


def clone(folder):
    run("git", "clone", "--quiet", sources.root(), folder, cwd=folder.parent)
    return folder


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Its bin folder. The tests share the dependencies, which are large."""
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder, cwd=folder)
    return folder / "bin"


@pytest.fixture
def pip_install(environment, tmp_path):
    yield lambda *arguments: run(environment / "pip", "install", "--no-compile", *arguments, cwd=tmp_path)
    run(environment / "pip", "uninstall", "--yes", "ms_ops", cwd=tmp_path)


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """An sdist, and the wheel that is built from it."""
    checkout = clone(tmp_path_factory.mktemp("dist") / "checkout")
    run(sys.executable, "-m", "build", cwd=checkout)
    return checkout / "dist"


@pytest.mark.parametrize("way", ["wheel", "sdist", "git"])
def test_an_installed_copy_works(way, request, environment, pip_install, tmp_path):
    if way == "git":
        pip_install(f"git+file://{sources.root()}")
    else:
        (archive,) = request.getfixturevalue("dist").glob("*.whl" if way == "wheel" else "*.tar.gz")
        pip_install(archive)
    for arguments in COMMANDS:
        assert f"{environment.parent}/lib" in run(environment / "ms-ops", *arguments, cwd=tmp_path)
    run(environment / "ms-ops", "check", "--lint-only", "--quick", "--op", "masked_scale", cwd=tmp_path)


@pytest.mark.parametrize("options", [[], ["--editable"]], ids=["plain", "editable"])
def test_python_started_in_the_checkout_works(options, environment, pip_install, tmp_path):
    checkout = clone(tmp_path / "checkout")
    pip_install(*options, checkout)
    report = run(environment / "python", "-m", "ms_ops._tools.cli", "verify", "--quick", cwd=checkout)
    assert f" in {checkout}/ms_ops\n" in report
    assert run("git", "status", "--porcelain", cwd=checkout) == ""
