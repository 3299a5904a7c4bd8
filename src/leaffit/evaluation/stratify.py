"""Stratified assignment of rows to folds.

scikit-learn's splitters cover neither regression targets, label matrices with groups,
nor classes with fewer rows than folds.
"""

import numpy as np

from leaffit.data.dataset import Task

QUANTILE_COUNT = 10


def assign_stratified_folds(
    task: Task, y: np.ndarray, groups: np.ndarray | None, fold_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return each row's fold index in [0, `fold_count`). Rows of one group get the same index."""
    if groups is None and task != "multilabel":
        return _assign_round_robin(task, y, fold_count, rng)
    group_ids = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    rows, strata = np.nonzero(y) if task == "multilabel" else (np.arange(len(y)), _compute_strata(task, y))
    counts = np.zeros((group_ids.max() + 1, strata.max(initial=0) + 1), dtype=np.int32)
    np.add.at(counts, (group_ids[rows], strata), 1)
    return _assign_rarest_first(counts, np.bincount(group_ids), fold_count, rng)[group_ids]


def make_stratified_permutation(task: Task, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a permutation of the rows in which every prefix is stratified by class or decile."""
    if task == "multilabel":
        return rng.permutation(len(y))
    strata = _compute_strata(task, y)
    order = np.lexsort((rng.random(len(y)), strata))
    strata, counts = strata[order], np.bincount(strata)
    rank = np.arange(len(y)) - (counts.cumsum() - counts)[strata]
    return order[np.lexsort((rng.random(len(y)), rank / counts[strata]))]


def _compute_strata(task: Task, y: np.ndarray) -> np.ndarray:
    if task == "classification":
        return y
    return np.searchsorted(np.quantile(y, np.arange(1, QUANTILE_COUNT) / QUANTILE_COUNT), y)


def _assign_round_robin(task: Task, y: np.ndarray, fold_count: int, rng: np.random.Generator) -> np.ndarray:
    """Shuffle within each stratum, concatenate the strata, and assign folds cyclically."""
    order = np.lexsort((rng.random(len(y)), _compute_strata(task, y)))
    fold_ids = np.empty(len(y), dtype=np.int64)
    fold_ids[order] = np.arange(len(y)) % fold_count
    return fold_ids


def _assign_rarest_first(
    counts: np.ndarray, group_sizes: np.ndarray, fold_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Iterative stratification, where `counts[group, stratum]` is a row count.

    Groups are visited by rarest stratum, then by decreasing size. Each is assigned to the fold with the
    fewest rows of that stratum; ties go to the smallest fold.
    """
    stratum_sizes = counts.sum(axis=0)
    rarity = np.where(counts > 0, stratum_sizes.astype(np.int32), np.iinfo(np.int32).max)
    rarest_stratum = rarity.argmin(axis=1)
    stratum_fold_counts = np.zeros((counts.shape[1], fold_count), dtype=np.int64)
    fold_sizes = np.zeros(fold_count, dtype=np.int64)
    fold_ids = np.empty(len(group_sizes), dtype=np.int64)
    row_count = group_sizes.sum()
    for group in np.lexsort((rng.random(len(group_sizes)), -group_sizes, rarest_stratum, rarity.min(axis=1))):
        fold_priority = (
            stratum_fold_counts[rarest_stratum[group]] * row_count + fold_sizes
            if counts[group, rarest_stratum[group]]
            else fold_sizes
        )
        # Empty folds have priority, so that a few large groups cannot leave a fold empty.
        fold_ids[group] = fold = (fold_priority * (fold_sizes > 0)).argmin()
        stratum_fold_counts[:, fold] += counts[group]
        fold_sizes[fold] += group_sizes[group]
    return fold_ids
