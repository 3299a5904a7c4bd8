"""Runs every benchmark in turn, each in its own process. One that fails does not stop the others."""

import subprocess
import sys

failed = []
for name in (
    "trees",
    "classification_tree",
    "scale",
    "text",
    "tuning",
    "harness",
    "readers",
    "monotonic",
    "predict_command",
    "losses",
):
    print(f"\n# benchmarks.{name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed.append(name)
if failed:
    sys.exit(f"These benchmarks failed: {', '.join(failed)}")
