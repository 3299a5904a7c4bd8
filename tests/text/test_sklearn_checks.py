"""scikit-learn's checks. It skips text estimators, so the checks that need data get numbers as words."""

import numpy as np
import pytest
from sklearn.utils import estimator_checks

from leaffit import TextClassifier


def convert_to_texts(X):
    bins = np.floor(np.asarray(X, dtype=float) * 2).astype(int) + 1000
    return [" ".join(f"{column}x{value}" for column, value in enumerate(row)) for row in bins]


@pytest.mark.parametrize(
    "check_name",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_valid_tag_types",
        "check_mixin_order",
        "check_parameters_default_constructible",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimators_unfitted",
        "check_estimators_fit_returns_self",
        "check_estimators_overwrite_params",
        "check_dont_overwrite_parameters",
        "check_dict_unchanged",
        "check_fit_check_is_fitted",
        "check_fit_idempotent",
        "check_fit_score_takes_y",
        "check_pipeline_consistency",
        "check_estimators_pickle",
        "check_methods_sample_order_invariance",
        "check_methods_subset_invariance",
        "check_classifiers_one_label",
        "check_classifiers_regression_target",
        "check_classifiers_multilabel_output_format_predict",
        "check_classifiers_multilabel_output_format_decision_function",
    ],
)
def test_text_classifier_passes_scikit_learn_check(check_name, monkeypatch):
    monkeypatch.setattr("leaffit.models.text.base.validate_texts", convert_to_texts)
    monkeypatch.setattr("leaffit.models.text.stacking.MLP_STEP_COUNT", 1)
    # For estimators tagged one_d_array the checks would keep one column, which gives one word per text.
    monkeypatch.setattr(estimator_checks, "_enforce_estimator_tags_X", keep_inputs)
    getattr(estimator_checks, check_name)("TextClassifier", TextClassifier(stemmer=None, folds=2, n_jobs=1))


def keep_inputs(estimator, X, X_test=None, kernel=None):
    return X if X_test is None else (X, X_test)
