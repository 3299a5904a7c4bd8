"""The display names of MLflow runs."""

import re

from leaffit.store.manifest import Manifest, RunName, get_run_name
from leaffit.store.setting_format import NESTED_TAG, format_setting
from leaffit.tracking.metric_points import MAX_KEY_LENGTH

_SELECTOR = re.compile(r"\+*(method|dataset)=")


def format_run_names(manifest: Manifest, is_adhoc: bool) -> dict[RunName, str]:
    """Name a sweep's runs by what differs between them, and other ad-hoc runs with their overrides too."""
    names = list(map(get_run_name, manifest["runs"]))
    if not manifest["sweep"]:
        overrides = [text for text in manifest["overrides"] if is_adhoc and not _SELECTOR.match(text)]
        suffix = " ".join(text.lstrip("+").removeprefix("method.") for text in overrides)
        return {name: join_name_parts(name[1], name[0], name[2], suffix) for name in names}
    datasets, methods, _ = map(set, zip(*names, strict=True))
    labels = {}
    for name, run in zip(names, manifest["runs"], strict=True):
        is_nested = NESTED_TAG.items() <= run["values"].items()
        values = {key: _round_float(value) for key, value in run["values"].items() if key not in NESTED_TAG}
        labels[name] = join_name_parts(
            "nested cross-validation" if is_nested else "",
            run["method"] if len(methods) > 1 else "",
            run["dataset"] if len(datasets) > 1 else "",
            format_setting(values),
        )
    return labels


def join_name_parts(*parts: str) -> str:
    """Join the non-empty `parts` into a run name."""
    return " · ".join(filter(None, parts))[:MAX_KEY_LENGTH]


def _round_float(value: object) -> object:
    """Shorten the 16 digits of a sampled value; a value that was typed stays as it is."""
    return float(f"{value:.4g}") if isinstance(value, float) and len(repr(value)) > 12 else value
