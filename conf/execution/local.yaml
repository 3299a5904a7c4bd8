# Worker processes on this machine, one thread each.
_target_: leaffit.runner.execution.executors.LocalExecutor
workers: null # one per core
time_limit: null # seconds for one job
