"""The second level of TextClassifier: one model over the candidate pairs of all labels."""

import warnings
from typing import Self

import numpy as np
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from leaffit.models.text.candidates import CandidatePairs

# With this many pairs in the minority class, blend_weight is 0.5.
HALF_WEIGHT_PAIR_COUNT = 30
MLP_STEP_COUNT, MLP_BATCH_SIZE = 2000, 200
# Non-candidate pairs keep their ranking; the offset calibrates them to their low positive rate.
NON_CANDIDATE_LOGIT_OFFSET = -2.0


class StackingMetaClassifier:
    """The mean probability of logistic regression, boosted trees and a small network."""

    def __init__(self, random_state: int):
        self.random_state = random_state
        self.blend_weight = 0.0
        self.estimators: list = []

    def fit(self, features: np.ndarray, y: np.ndarray) -> Self:
        minority_count = min(y.sum(), (~y).sum())
        self.blend_weight = minority_count**2 / (minority_count**2 + HALF_WEIGHT_PAIR_COUNT**2)
        self.estimators = self._make_estimators(len(y)) if minority_count else []
        # The MLP's max_iter is a fixed budget, so it need not converge.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for estimator in self.estimators:
                estimator.fit(features, y)
        return self

    def predict_log_odds(self, candidates: CandidatePairs) -> np.ndarray:
        mask, features, mean_logits = candidates
        log_odds = mean_logits + self.blend_weight * NON_CANDIDATE_LOGIT_OFFSET
        if self.estimators and mask.any():
            probabilities = np.mean(
                [estimator.predict_proba(features)[:, 1] for estimator in self.estimators], axis=0
            )
            log_odds[mask] = logit(
                self.blend_weight * probabilities + (1 - self.blend_weight) * expit(mean_logits[mask])
            )
        return log_odds.clip(-30, 30)

    def _make_estimators(self, n_pairs: int) -> list:
        trees = HistGradientBoostingClassifier(
            max_iter=150,
            learning_rate=0.05,
            max_leaf_nodes=16,
            min_samples_leaf=40,
            l2_regularization=5,
            max_features=0.3,
            early_stopping=False,
            random_state=self.random_state,
        )
        network = MLPClassifier(
            (32,),
            alpha=0.02,
            batch_size=min(MLP_BATCH_SIZE, n_pairs),
            learning_rate_init=0.003,
            max_iter=int(np.clip(MLP_STEP_COUNT * MLP_BATCH_SIZE / n_pairs, 5, 60)),
            random_state=self.random_state,
        )
        return [
            make_pipeline(StandardScaler(), LogisticRegression()),
            trees,
            make_pipeline(StandardScaler(), network),
        ]
