# A running Dask cluster: leaffit run execution=dask execution.address=tcp://HOST:8786 ...
_target_: leaffit.runner.execution.dask_executor.DaskExecutor
address: null
time_limit: null # seconds for one job
connect_seconds: 10 # for the scheduler to answer, and again for a first worker to join
