"""Split criteria: how the squared error of one side of a candidate split is estimated."""

from typing import NamedTuple

# Each selects a threshold scan in `splitter.score_feature`.
CONSTANT_SCAN, LEAST_SQUARES_SCAN, ITERATIVE_SCAN = range(3)


class Criterion(NamedTuple):
    """The scan that scores a criterion's thresholds, and the inputs and options of that scan."""

    scan: int
    uses_split_feature: bool = True  # Regress on the feature being split.
    uses_other_features: bool = True  # Also regress on the node's `split_regressors` strongest features.
    scales_features: bool = True  # False for an estimate that depends on the features' scale.
    uses_fifth_root: bool = False  # Constant scan: score count * variance ** (1 / 5).
    is_single_step: bool = False  # Iterative scan: take one step, not `n_iter`.
    uses_gradient_steps: bool = False  # Iterative scan: steepest descent, not coordinate descent.


CRITERIA = {
    "deviation": Criterion(CONSTANT_SCAN, uses_split_feature=False, uses_other_features=False),
    "m5": Criterion(CONSTANT_SCAN, uses_split_feature=False, uses_other_features=False, uses_fifth_root=True),
    "slr": Criterion(LEAST_SQUARES_SCAN, uses_other_features=False),
    "ols": Criterion(LEAST_SQUARES_SCAN),
    "bslr": Criterion(ITERATIVE_SCAN, is_single_step=True),
    "plr": Criterion(ITERATIVE_SCAN),
    "gblr": Criterion(ITERATIVE_SCAN, scales_features=False, uses_gradient_steps=True),
}
