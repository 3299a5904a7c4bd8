from pathlib import Path

import pytest

import leaffit


def test_load_model_golden_model_tree_classifier_gives_expected_probabilities():
    model = leaffit.load_model(Path(__file__).parent / "data" / "format_1_model_tree_classifier.leaffit")
    assert model.predict([[-1.0], [0.1], [0.9]]).tolist() == ["far", "inner", "outer"]
    assert model.predict_proba([[0.1]])[0] == pytest.approx([0.00228, 0.89163, 0.10608], abs=1e-5)
