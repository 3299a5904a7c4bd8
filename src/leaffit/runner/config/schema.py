"""Structured configs for the root config, which is validated once per request."""

from dataclasses import dataclass, field, fields
from typing import Any, cast

from omegaconf import MISSING, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from leaffit.errors import UserError
from leaffit.evaluation.config_paths import iter_config_items
from leaffit.store.prediction_file import check_suffix

MAX_PORT = 65535
_RUNTIME = {"affects_scores": False}
_BOOLEAN_KEYS = ("report", "mlflow", "log_model", "sweep.nested", "suite.demo")


@dataclass
class ExecutionConfig:
    """An executor's ``_target_`` and its keyword arguments, which ``conf/execution/`` describes."""

    target: str = MISSING
    arguments: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        number_types = {"workers": int, "time_limit": int | float, "connect_seconds": int | float}
        for name, number_type in number_types.items():
            value = self.arguments.get(name)
            if value is not None and not (isinstance(value, number_type) and value > 0):
                raise UserError(f"execution.{name} is {value!r}; use a positive number")

    def to_dict(self) -> dict[str, Any]:
        """Return the layout of the YAML file."""
        return {"_target_": self.target, **self.arguments}


@dataclass
class SuiteConfig:
    """A list of experiments. A suite's other keys are variables for ``${suite.KEY}``."""

    demo: bool = False
    experiments: list[str] = field(default_factory=list)
    variables: dict[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """Return the layout of the YAML file."""
        return {"demo": self.demo, "experiments": self.experiments, **self.variables}


@dataclass
class SearchConfig:
    """An Optuna sampler and its budget. ``conf/search/`` describes the fields."""

    sampler: str = MISSING
    trials: int = MISSING
    batch: int = MISSING
    timeout: int | float | None = None
    prune_after: float | None = None

    def __post_init__(self) -> None:
        _require_positive("search", self, "trials", "batch", "timeout")
        if self.sampler not in ("random", "tpe"):
            raise UserError(f"search.sampler is {self.sampler!r}; use random or tpe")
        if self.prune_after is not None and not 0 < self.prune_after < 1:
            raise UserError(
                f"search.prune_after is {self.prune_after:g}; use a fraction of the folds between 0 and 1, "
                "or null for no pruning"
            )


@dataclass
class SweepConfig:
    """Options of grids and searches. ``conf/config.yaml`` describes the fields."""

    nested: bool = MISSING
    max_settings: int = MISSING

    def __post_init__(self) -> None:
        _require_positive("sweep", self, "max_settings")


@dataclass
class UiConfig:
    """Options of ``leaffit ui``."""

    port: int = MISSING

    def __post_init__(self) -> None:
        if not 0 <= self.port <= MAX_PORT:
            raise UserError(f"ui.port must be from 0 to {MAX_PORT}; got {self.port}")


@dataclass
class RootConfig:
    """``conf/config.yaml`` without the groups that the planner expands.

    A field affects scores unless its metadata has ``affects_scores=False``.
    """

    output: str = field(default=MISSING, metadata=_RUNTIME)
    report: bool = field(default=MISSING, metadata=_RUNTIME)
    mlflow: bool = field(default=MISSING, metadata=_RUNTIME)
    log_model: bool = field(default=MISSING, metadata=_RUNTIME)
    predictions_path: str | None = field(default=None, metadata=_RUNTIME)
    model_path: str | None = field(default=None, metadata=_RUNTIME)
    sweep: SweepConfig = field(default=MISSING, metadata=_RUNTIME)
    ui: UiConfig = field(default=MISSING, metadata=_RUNTIME)
    execution: ExecutionConfig = field(default=MISSING, metadata=_RUNTIME)
    suite: SuiteConfig = MISSING
    search: SearchConfig | None = None

    def __post_init__(self) -> None:
        if not self.output:
            raise UserError("output must name a directory; got ''")
        if self.predictions_path is not None:
            check_suffix(self.predictions_path)
        if self.log_model and not self.mlflow:
            raise UserError("log_model=true logs to MLflow, so it cannot be combined with mlflow=false")


RUNTIME_GROUPS = frozenset(
    [
        "hydra",
        *(option.name for option in fields(RootConfig) if not option.metadata.get("affects_scores", True)),
    ]
)


def validate_root_config(config: dict[str, Any]) -> RootConfig:
    """Convert a composed and resolved root config to its structured form.

    Parameters
    ----------
    config : dict
        The root config, as plain containers.

    Returns
    -------
    RootConfig

    Raises
    ------
    UserError
        If a key is unknown or missing, or a value has the wrong type or range.
    """
    for key, value in iter_config_items(config):
        # OmegaConf would convert any integer, and several strings, to a boolean.
        if key in _BOOLEAN_KEYS and not isinstance(value, bool):
            raise UserError(f"{key} is {value!r}; use true or false")
    variables = dict(config["suite"])
    suite = {key: variables.pop(key) for key in ("demo", "experiments") if key in variables}
    if not isinstance(suite.get("experiments", []), list):
        raise UserError(
            f"suite.experiments must be a list, such as [model_trees]; got {suite['experiments']!r}"
        )
    arguments = dict(config["execution"])
    execution = {"target": arguments.pop("_target_", MISSING), "arguments": arguments}
    try:
        structured = config | {"suite": suite | {"variables": variables}, "execution": execution}
        merged = OmegaConf.merge(RootConfig, structured)
        return cast(RootConfig, OmegaConf.to_object(merged))
    except MissingMandatoryValue as error:
        raise UserError(f"{error.full_key} is required and cannot be deleted") from None
    except OmegaConfBaseException as error:
        raise UserError(f"invalid option {error.full_key}: {str(error).splitlines()[0]}") from None


def _require_positive(group: str, config: object, *names: str) -> None:
    for name in names:
        value = getattr(config, name)
        if value is not None and not value > 0:
            raise UserError(f"{group}.{name} is {value!r}; use a positive number")
