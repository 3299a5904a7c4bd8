"""The `sensitivity` key of a suite, which docs/robustness.md describes."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

from omegaconf import MISSING, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from leaffit.errors import UserError
from leaffit.report.sensitivity.summary import DESIGN_FACTOR, LEAVE_OUT_FACTOR, RULE_FACTOR
from leaffit.runner.config.overrides import merge_repeated_keys, parse_override
from leaffit.runner.config.request import Request, parse_requests

Config = TypeVar("Config")
_VARIANT_GROUPS = ("method", "dataset", "protocol", "experiment")


@dataclass
class DesignConfig:
    """The runs of an experiment that are refitted to judge `claims`, and the overrides that reduce them."""

    experiment: str = MISSING
    claims: list[str] = MISSING
    methods: list[str] = field(default_factory=lambda: ["*"])
    skip_settings: list[str] = field(default_factory=list)
    skip_factors: list[str] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)


@dataclass
class VariantConfig:
    """One value of a factor: either `overrides` of `methods`, or `claims`.

    `claims` maps a claim to the one that the script already judges under this value.
    """

    overrides: list[str] = field(default_factory=list)
    methods: list[str] = field(default_factory=lambda: ["*"])
    claims: dict[str, str] = field(default_factory=dict)


@dataclass
class SensitivityConfig:
    """The variants of the stored `experiments` of `base_suite`."""

    base_suite: str = MISSING
    experiments: list[str] = MISSING
    designs: dict[str, DesignConfig] = field(default_factory=dict)
    factors: dict[str, dict[str, VariantConfig]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for factor in self.factors.keys() & {DESIGN_FACTOR, LEAVE_OUT_FACTOR, RULE_FACTOR}:
            raise UserError(f"suite.sensitivity.factors.{factor} has the name of a builtin factor; rename it")
        for factor, value, variant in self.list_variants():
            if bool(variant.overrides) == bool(variant.claims):
                raise UserError(
                    f"suite.sensitivity.factors.{factor}.{value} needs either `overrides` or `claims`"
                )
        claim_counts = Counter(claim for design in self.designs.values() for claim in design.claims)
        for claim, count in claim_counts.items():
            if count > 1:
                raise UserError(f"claim {claim} is listed {count} times in suite.sensitivity.designs")

    def list_variants(self) -> list[tuple[str, str, VariantConfig]]:
        """Return the factor, value and config of each variant in `factors`."""
        return [(factor, *item) for factor, values in self.factors.items() for item in values.items()]


def load_sensitivity_config(request: Request) -> SensitivityConfig | None:
    """Validate and return the `sensitivity` key of the request's suite, or None if it has none."""
    config = request.root_config.suite.variables.get("sensitivity")
    if config is None:
        return None
    key = "suite.sensitivity"
    config = _require_mapping(config, key)
    # Entries are converted one by one, because OmegaConf does not validate a dict of dicts.
    designs = {
        name: _convert_config(DesignConfig, design, f"{key}.designs.{name}")
        for name, design in _require_mapping(config.pop("designs", {}), f"{key}.designs").items()
    }
    factors = {
        factor: {
            value: _convert_config(VariantConfig, variant, f"{key}.factors.{factor}.{value}")
            for value, variant in _require_mapping(values, f"{key}.factors.{factor}").items()
        }
        for factor, values in _require_mapping(config.pop("factors", {}), f"{key}.factors").items()
    }
    return replace(_convert_config(SensitivityConfig, config, key), designs=designs, factors=factors)


def create_base_request(request: Request, config: SensitivityConfig) -> Request:
    """Return a request for `config.base_suite`, with the config directory and output of `request`."""
    user_directory = request.config_repository.user_directory
    (base_request,) = parse_requests([f"suite={config.base_suite}"], False, user_directory)
    root_config = replace(base_request.root_config, output=request.root_config.output)
    return replace(base_request, root_config=root_config)


def create_variant_request(base_request: Request, texts: list[str]) -> Request:
    """Return `base_request` with the overrides in `texts`, of which the last for each key applies."""
    parsed = [parse_override(base_request.config_repository, text, multirun=False) for text in texts]
    for override in parsed:
        if override.group not in _VARIANT_GROUPS or override.key == "experiment":
            raise UserError(f"{override.text} cannot be varied; use a key under {', '.join(_VARIANT_GROUPS)}")
    overrides = merge_repeated_keys(list({override.key: override for override in parsed}.values()))
    return replace(base_request, overrides=[*base_request.overrides, *overrides])


def _require_mapping(config: Any, key: str) -> dict[str, Any]:
    """Convert keys such as the seed 1 to strings, and drop null entries so that a suite can remove one."""
    if not isinstance(config, dict):
        raise UserError(f"{key} must be a mapping; got {config!r}")
    return {str(name): value for name, value in config.items() if value is not None}


def _convert_config(schema: type[Config], config: Any, key: str) -> Config:
    try:
        converted = OmegaConf.to_object(OmegaConf.merge(schema, _require_mapping(config, key)))
    except (OmegaConfBaseException, TypeError) as error:
        raise UserError(f"invalid {key}: {str(error).splitlines()[0]}") from None
    return cast(Config, converted)
