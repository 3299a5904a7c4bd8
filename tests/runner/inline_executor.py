from leaffit.runner.execution import worker_tasks
from leaffit.runner.execution.worker_pool import call_capturing_errors, unwrap_result


class InlineExecutor:
    """Saves starting a process in the tests that are not about processes."""

    worker_count = 1

    def call(self, task, job, dataset, warmup_row_count):
        worker_tasks.register_dataset(job.data_key, dataset)
        return unwrap_result(call_capturing_errors(task, job))

    def close(self):
        pass
