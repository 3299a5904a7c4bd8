"""Runs each argument as a `leaffit` command line in its own process, all at once.

The processes are forked after the imports, which are most of the CPU time of a short command.
Each fits its jobs itself: only the parent of a worker writes under `output=`.
"""

import multiprocessing
import shlex
import sys
from importlib import import_module

from inline_executor import InlineExecutor

from leaffit.cli.main import main
from leaffit.runner.execution import scheduler
from leaffit.runner.execution.worker_pool import raise_gc_threshold

PRELOADED_MODULES = (
    "leaffit.cli.commands",
    "leaffit.evaluation.evaluate",
    "mlflow.store.tracking.sqlalchemy_store",
)


def run_command_line(command_line):
    sys.argv[1:] = shlex.split(command_line)
    main()


if __name__ == "__main__":
    raise_gc_threshold()
    for module_name in PRELOADED_MODULES:
        import_module(module_name)
    scheduler.make_executor = lambda config: InlineExecutor()
    context = multiprocessing.get_context("fork")
    processes = [context.Process(target=run_command_line, args=(line,)) for line in sys.argv[1:]]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    sys.exit(any(process.exitcode for process in processes))
