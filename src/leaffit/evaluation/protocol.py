"""Protocols: how a data set is split into training and test rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from leaffit.data.dataset import Dataset, Split
from leaffit.errors import UserError
from leaffit.evaluation.constraints import (
    check_given_split,
    drop_trained_groups,
    has_groups_and_time,
    has_groups_in_time_splits,
)
from leaffit.evaluation.metric_registry import MetricConfig, validate_metric_config
from leaffit.evaluation.stratify import assign_stratified_folds, make_stratified_permutation

TrainTestIndices = tuple[np.ndarray, np.ndarray]
PROTOCOL_KINDS = ("auto", "cv", "grouped", "peers", "time", "given", "all")
SHUFFLED_KINDS = ("cv", "grouped", "peers")
MAX_SPLITS = 100_000
MAX_SPLIT_ROWS = 500_000_000  # Their int64 indices take 4 GB.


@dataclass(frozen=True)
class CrossValidationConfig:
    """The options of conf/protocol/, which conf/protocol/cv.yaml explains."""

    kind: str = "cv"
    folds: int = 5
    repeats: int = 1
    seed: int = 0
    train_share: float | None = None
    train_rows: int | None = None
    inner_folds: int = 3
    metric: MetricConfig | None = field(default=None, hash=False)
    single_fold_above: int | None = None

    def __post_init__(self) -> None:
        if self.kind not in PROTOCOL_KINDS:
            raise UserError(f"protocol.kind is {self.kind!r}; use one of {', '.join(PROTOCOL_KINDS)}")
        if self.metric is not None:
            validate_metric_config(self.metric)
        train_fraction = self.train_share
        if train_fraction is not None and not (
            isinstance(train_fraction, float) and 0.001 <= train_fraction <= 0.999
        ):
            raise UserError(f"train_share is {train_fraction!r}; use a number from 0.001 to 0.999")
        allows_single_fold = self.kind in ("given", "all", "time") or (
            train_fraction is not None and self.kind != "peers"
        )
        min_folds = 1 if allows_single_fold else 2
        min_values = {"folds": min_folds, "repeats": 1, "seed": 0, "inner_folds": 2}
        min_values |= {
            name: 1 for name in ("train_rows", "single_fold_above") if getattr(self, name) is not None
        }
        for name, min_value in min_values.items():
            value = getattr(self, name)
            if not isinstance(value, int) or value < min_value:
                raise UserError(f"protocol.{name} is {value!r}; use an integer of at least {min_value}")

    def resolve_kind(self, dataset: Dataset) -> "CrossValidationConfig":
        """Return this protocol with `kind` resolved for the data set's splits, groups and time order."""
        if self.kind == "peers" and dataset.groups is not None:  # Its splitters ignore groups.
            return replace(self, kind="cv")
        if self.kind != "auto":
            return self
        use_given_splits = bool(dataset.splits) and self.train_share is None
        return replace(self, kind="given" if use_given_splits else "cv" if dataset.order is None else "time")


def make_splits(dataset: Dataset, protocol: CrossValidationConfig) -> list[Split]:
    """Return the outer splits. They depend only on the arguments, so all methods share them."""
    protocol = protocol.resolve_kind(dataset)
    if protocol.kind in SHUFFLED_KINDS and has_groups_and_time(dataset):
        raise UserError(
            f"{dataset.name}: cross-validation cannot honour both dataset.group and dataset.time; "
            "use protocol=time, or remove dataset.time and list its column in dataset.drop"
        )
    split_count = protocol.folds * protocol.repeats
    if protocol.kind != "given" and (
        split_count > MAX_SPLITS or split_count * len(dataset.y) > MAX_SPLIT_ROWS
    ):
        raise UserError(
            f"{split_count:,} splits of {dataset.name} are too many; lower protocol.folds or repeats"
        )
    if protocol.kind == "given":
        splits = _get_given_splits(dataset)
    else:
        splits = [
            Split(repeat, fold, train, test)
            for repeat in range(protocol.repeats)
            for fold, (train, test) in enumerate(
                _iter_outer_splits(dataset, protocol, protocol.seed + repeat)
            )
        ]
    if protocol.single_fold_above is not None and len(dataset.y) > protocol.single_fold_above:
        splits = [split for split in splits if split.fold == splits[0].fold]
    if protocol.train_share is not None and protocol.kind not in ("cv", "grouped"):
        splits = [
            _subsample_training_rows(dataset, split, round(protocol.train_share * len(split.train)), protocol)
            for split in splits
        ]
    if protocol.train_rows is not None:
        splits = [_subsample_training_rows(dataset, split, protocol.train_rows, protocol) for split in splits]
    return splits


def make_inner_splits(dataset: Dataset, outer: Split, protocol: CrossValidationConfig) -> list[Split]:
    """Split the training rows of `outer` for tuning, honouring groups and time order."""
    if protocol.kind == "time" or has_groups_and_time(dataset):
        index_pairs = _iter_time_splits(dataset, outer.train, protocol.inner_folds)
    else:
        train_fraction = 1 - Fraction(1, protocol.inner_folds)
        index_pairs = _iter_stratified_splits(
            dataset, outer.train, train_fraction, protocol.inner_folds, protocol.seed + outer.repeat
        )
    return [Split(outer.repeat, fold, train, test) for fold, (train, test) in enumerate(index_pairs)]


def _iter_outer_splits(
    dataset: Dataset, protocol: CrossValidationConfig, seed: int
) -> Iterator[TrainTestIndices]:
    rows = np.arange(len(dataset.y))
    if protocol.kind == "all":
        return iter([(rows, rows)])
    if protocol.kind == "time":
        return _iter_time_splits(dataset, rows, protocol.folds)
    if protocol.kind == "peers":
        _check_divisible(dataset, len(rows), "rows", protocol.folds)
        from sklearn.model_selection import KFold, StratifiedKFold

        splitter = StratifiedKFold if dataset.task == "classification" else KFold
        return splitter(protocol.folds, shuffle=True, random_state=seed).split(rows, dataset.y)
    if protocol.kind == "grouped" and dataset.groups is None:
        raise UserError(f"{dataset.name} has no groups; name their column, or use protocol=cv")
    if protocol.train_share is None:
        return _iter_stratified_splits(dataset, rows, 1 - Fraction(1, protocol.folds), protocol.folds, seed)
    return _iter_stratified_splits(
        dataset, rows, _approximate_fraction(protocol.train_share), protocol.folds, seed
    )


def _approximate_fraction(train_fraction: float) -> Fraction:
    """Return the simplest fraction within 2% of the smaller side, so that 0.33 means 1/3."""
    candidates = (Fraction(train_fraction).limit_denominator(part_count) for part_count in range(2, 10_000))
    return next(
        candidate
        for candidate in candidates
        if abs(candidate - train_fraction) <= 0.02 * min(train_fraction, 1 - train_fraction)
    )


def _iter_stratified_splits(
    dataset: Dataset, rows: np.ndarray, train_fraction: Fraction, fold_count: int, seed: int
) -> Iterator[TrainTestIndices]:
    """Yield up to `fold_count` stratified splits whose smaller sides are disjoint.

    With `train_fraction` below 0.5 the smaller side is the training set.
    """
    part_count = train_fraction.denominator
    groups = None if dataset.groups is None else dataset.groups[rows]
    if groups is None:
        _check_divisible(dataset, len(rows), "rows", part_count)
    else:
        _check_divisible(dataset, len(np.unique(groups)), "groups", part_count)
    parts_per_fold = min(train_fraction.numerator, part_count - train_fraction.numerator)
    # Adjacent parts get adjacent rows of a stratum, so parts are permuted before forming folds.
    rng = np.random.default_rng(seed)
    fold_ids = (
        rng.permutation(part_count)[
            assign_stratified_folds(dataset.task, dataset.y[rows], groups, part_count, rng)
        ]
        // parts_per_fold
    )
    for fold in range(min(fold_count, part_count // parts_per_fold)):
        smaller, larger = rows[fold_ids == fold], rows[fold_ids != fold]
        yield (smaller, larger) if train_fraction < 0.5 else (larger, smaller)


def _iter_time_splits(dataset: Dataset, rows: np.ndarray, fold_count: int) -> Iterator[TrainTestIndices]:
    """Yield expanding-window splits. Rows with equal times are in the same period."""
    times = rows if dataset.order is None else dataset.order[rows]
    distinct_times, time_ranks = np.unique(times, return_inverse=True)
    _check_divisible(dataset, len(distinct_times), "distinct times", fold_count + 1)
    period_ids = time_ranks * (fold_count + 1) // len(distinct_times)
    for fold in range(fold_count):
        train, test = rows[period_ids <= fold], rows[period_ids == fold + 1]
        yield train, drop_trained_groups(dataset, train, test) if has_groups_in_time_splits(dataset) else test


def _get_given_splits(dataset: Dataset) -> list[Split]:
    if not dataset.splits:
        raise UserError(f"{dataset.name} comes with no splits of its own; use protocol=cv")
    for split in dataset.splits:
        check_given_split(dataset, split)
    return list(dataset.splits)


def _subsample_training_rows(
    dataset: Dataset, split: Split, max_rows: int, protocol: CrossValidationConfig
) -> Split:
    """Keep at most `max_rows` training rows. A larger sample contains every smaller one."""
    rng = np.random.default_rng([protocol.seed + split.repeat, split.fold])
    order = make_stratified_permutation(dataset.task, dataset.y[split.train], rng)
    return replace(split, train=split.train[np.sort(order[: max(max_rows, 1)])])


def _check_divisible(dataset: Dataset, count: int, unit_name: str, part_count: int) -> None:
    if count < part_count:
        raise UserError(
            f"{dataset.name}: cannot divide {count} {unit_name} into {part_count} parts; "
            "use fewer folds or more data"
        )
