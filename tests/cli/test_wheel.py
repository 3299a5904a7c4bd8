import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def uv(*arguments):
    subprocess.run(
        [sys.executable, "-m", "uv", *arguments, "--python", sys.executable, "--offline"], check=True
    )


def test_a_wheel_built_from_the_sdist_runs_an_experiment_outside_the_checkout(tmp_path):
    dist, installed = tmp_path / "dist", tmp_path / "installed"
    uv("build", ROOT, "--out-dir", dist, "--no-build-isolation")
    uv("pip", "install", *dist.glob("*.whl"), "--target", installed, "--no-deps")

    def output_of(*command):
        # The wheel's files come first on the path, and this environment lends the dependencies.
        environment = os.environ | {"PYTHONPATH": str(installed), "LEAFFIT_CACHE": str(tmp_path / "cache")}
        environment["NUMBA_OPT"] = "0"  # The kernels compile again for this copy, and run on small data.
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    configs = output_of(
        sys.executable,
        "-c",
        "from leaffit.runner.config.repository import BUILTIN_CONFIG_DIRECTORY as path; print(path)",
    )
    assert Path(configs.strip()) == installed / "leaffit" / "conf"
    for source, copy in (
        ("src/leaffit", "."),
        ("conf", "conf"),
        ("experiments", "experiments"),
        ("results/paper", "results/paper"),
    ):
        files = (
            path.relative_to(ROOT / source) for path in (ROOT / source).rglob("*.*") if path.suffix != ".pyc"
        )
        assert [name for name in files if not (installed / "leaffit" / copy / name).exists()] == []

    statement = "from leaffit.store.committed import *; print(*read_committed_results('peers').verdicts)"
    assert "D17" in output_of(sys.executable, "-c", statement).split()

    options = ("suite=demo", "experiment=linear_regression", "mlflow=false", "execution.workers=1")
    output_of(installed / "bin" / "leaffit", "reproduce", *options)
    assert "D1" in (tmp_path / "results" / "demo" / "index.html").read_text("utf-8")
