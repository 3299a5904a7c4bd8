import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

RUNNER_TEST_DIRECTORY = Path(__file__).parents[1] / "runner"
CONFIG_ARGUMENTS = ("--config-dir", "conf")


class CliRunner:
    """Runs the real command in a copy of a user's study."""

    def __init__(self, directory):
        self.directory = shutil.copytree(RUNNER_TEST_DIRECTORY / "study", directory / "study")
        self.processes = []

    def start(self, *arguments, **environment):
        return self._start_python(["-m", "leaffit", *arguments, *CONFIG_ARGUMENTS], environment)

    def run_concurrently(self, argument_lists):
        """Run one process per list of arguments, and assert that all succeed."""
        script = RUNNER_TEST_DIRECTORY / "fork_commands.py"
        commands = [shlex.join([*arguments, *CONFIG_ARGUMENTS]) for arguments in argument_lists]
        return self.finish(self._start_python([script, *commands], {}))

    def _start_python(self, arguments, environment):
        command = [sys.executable, *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.processes.append(
            subprocess.Popen(
                command,
                cwd=self.directory,
                env=os.environ | environment,
                start_new_session=True,
                # A test run in the background would pass on an ignored SIGINT.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                **pipes,
            )
        )
        return self.processes[-1]

    def run(self, *arguments, status=0, **environment):
        return self.finish(self.start(*arguments, **environment), status)

    def finish(self, process, status=0):
        output = "".join(process.communicate(timeout=300))
        assert process.returncode == status and "Traceback" not in output, output
        return output

    def wait_until(self, condition, process, timeout=120):
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, f"condition not met within {timeout} seconds"
            assert process.poll() is None, process.communicate()
            time.sleep(0.01)

    def count_fits(self):
        log = self.directory / "fits.log"
        return len(log.read_text().split()) if log.exists() else 0

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.processes:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.communicate()


@pytest.fixture
def cli_runner(tmp_path):
    with CliRunner(tmp_path) as runner:
        yield runner


@pytest.fixture(scope="module")
def shared_cli_runner(tmp_path_factory):
    with CliRunner(tmp_path_factory.mktemp("shared")) as runner:
        yield runner
