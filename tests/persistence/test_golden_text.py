"""Stored text models of format 1."""

import tarfile
from pathlib import Path

import pytest

import leaffit

DATA_DIRECTORY = Path(__file__).parent / "data"


def test_load_model_golden_character_svm_gives_expected_scores():
    model = leaffit.load_model(DATA_DIRECTORY / "format_1_character_svm.leaffit")
    assert model.decision_function(["wheat"])[0] == pytest.approx([-5.0653, 2.4808], abs=1e-3)


def test_get_word_contributions_golden_text_classifier_sum_to_linear_score(shared_released):
    name = f"{shared_released.find_run_id('text_classifier')}.leaffit"
    with tarfile.open(DATA_DIRECTORY / "format_1.tar.xz") as archive:
        member = next(member for member in archive if member.name.endswith(name))
        model = leaffit.load_model(archive.extractfile(member).read())
    texts = shared_released.read_inputs("news").tolist()[:1]
    total = model.get_word_contributions(texts, model.classes_[0])["contribution"].sum()
    assert total == pytest.approx(model._compute_linear_scores(texts)[0, 0], abs=1e-4)
    assert set(model.get_top_words()["label"]) == set(model.classes_)
