"""The overrides behind a report, and the methods that each did not reach."""

import re
from typing import NamedTuple

from leaffit.evaluation.config_paths import iter_config_items
from leaffit.report.pages.contents import Record, Suite

# An override that fixes or tunes a parameter. A deleted one leaves no record of which methods had it.
_PARAMETER_OVERRIDE = re.compile(r"\+*method\.(?:tune\.(?!.*=null$))?(?P<parameter>[^=]+)=")


class Override(NamedTuple):
    """A command-line override. Both lists are empty unless it sets a parameter of some method's config."""

    text: str
    reached_methods: list[str]
    unreached_methods: list[str]


def list_overrides(suite: Suite) -> list[Override]:
    """Return the overrides that can change the suite's scores, in command-line order."""
    texts = (text for experiment in suite.experiments for text in experiment["manifest"]["overrides"])
    methods = suite.list_entries("methods")
    overrides = []
    for text in dict.fromkeys(texts):
        match = _PARAMETER_OVERRIDE.match(text)
        reached = {name for name, method in methods if match and _has_parameter(method, match["parameter"])}
        unreached = {name for name, _ in methods} - reached if reached else set()
        overrides.append(Override(text, sorted(reached), sorted(unreached)))
    return overrides


def _has_parameter(method: Record, parameter: str) -> bool:
    """Whether the method's config fixes or tunes `parameter`, also in a nested estimator."""
    paths = [*(path for path, _ in iter_config_items(method["parameters"])), *method["tune"]]
    return any(f".{path}".endswith(f".{parameter}") for path in paths)
