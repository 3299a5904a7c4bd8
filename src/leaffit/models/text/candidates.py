"""Selects (text, label) pairs for the meta-classifier and computes their features."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from leaffit.models.text.scorer import CONSTANT_LABEL_LOGIT

# Candidates: a text's MIN_CANDIDATES best labels, and up to MAX_CANDIDATES above MIN_CANDIDATE_LOGIT.
MIN_CANDIDATES, MAX_CANDIDATES, MIN_CANDIDATE_LOGIT = 3, 15, -4.5


class LabelStatistics(NamedTuple):
    """Numbers of training texts: in total, per label, per sole label and per pair of labels."""

    text_count: int
    positive_counts: np.ndarray
    single_label_counts: np.ndarray
    cooccurrence_counts: np.ndarray


class CandidatePairs(NamedTuple):
    """`features` has one row per true element of `mask`; `mean_logits` covers all pairs."""

    mask: np.ndarray
    features: np.ndarray
    mean_logits: np.ndarray


def compute_label_statistics(Y: np.ndarray) -> LabelStatistics:
    cooccurrence_counts = Y.T.astype(np.float32) @ Y
    np.fill_diagonal(cooccurrence_counts, 0)
    return LabelStatistics(len(Y), Y.sum(axis=0), Y[Y.sum(axis=1) == 1].sum(axis=0), cooccurrence_counts)


def find_candidates(
    scores: list[np.ndarray], term_counts: np.ndarray, statistics: LabelStatistics
) -> CandidatePairs:
    """Select pairs and compute features that omit the label identity, so that they transfer to rare labels.

    Parameters
    ----------
    scores : list of ndarray of shape (n_texts, n_labels)
        Log-odds from each scorer.
    term_counts : ndarray of shape (n_texts,)
        Number of distinct terms per text.
    statistics : LabelStatistics
        Computed on the scorers' training texts.
    """
    mean_logits = np.mean(scores, axis=0)
    ranks = np.argsort(np.argsort(-mean_logits, axis=1, kind="stable"), axis=1)
    is_top_ranked = (ranks < MIN_CANDIDATES) | (
        (ranks < MAX_CANDIDATES) & (mean_logits > MIN_CANDIDATE_LOGIT)
    )
    mask = (
        is_top_ranked
        & (statistics.positive_counts > 0)
        & (statistics.positive_counts < statistics.text_count)
    )
    text_index, label_index = np.nonzero(mask)
    # One row per pair: the logits of the text's other labels.
    other_logits = mean_logits[text_index]
    other_logits[np.arange(len(text_index)), label_index] = -CONSTANT_LABEL_LOGIT
    other_probabilities = expit(other_logits)
    cooccurrences, support = (
        statistics.cooccurrence_counts[label_index],
        statistics.positive_counts[label_index] + 1,
    )
    lift = np.log(
        (cooccurrences + 0.3) / (statistics.positive_counts + 1) * (statistics.text_count / support)[:, None]
    )
    features = [
        *(logits[mask] for logits in scores),
        mean_logits[mask],
        np.log1p(ranks[mask]),
        mean_logits[mask] - other_logits.max(axis=1).clip(min=2 * MIN_CANDIDATE_LOGIT),
        other_probabilities.sum(axis=1),
        np.log(support),
        (statistics.single_label_counts[label_index] + 0.5) / support,
        (other_probabilities * cooccurrences / (statistics.positive_counts + 1)).max(
            axis=1
        ),  # P(label | other label)
        (other_probabilities * cooccurrences).max(axis=1) / support,  # P(other label | label)
        (other_probabilities * lift).sum(axis=1),
        np.log1p(term_counts[text_index]),
    ]
    return CandidatePairs(mask, np.column_stack(features), mean_logits)
