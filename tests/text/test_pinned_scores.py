"""Micro- and macro-F1 of every text config on toy_news; all but text_classifier as at commit 167dd44."""

from pathlib import Path

import pytest
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf
from sklearn.metrics import f1_score

from leaffit.evaluation.estimators import build_estimator

CONFIG_DIRECTORY = Path(__file__).parents[2] / "conf"
EXPECTED_F1 = {
    "nb": [0.534562, 0.319954],
    "nb_unsmoothed": [0.094595, 0.044122],
    "inb": [0.67128, 0.59539],
    "text_knn": [0.731183, 0.606044],
    "lr": [0.790698, 0.701445],
    "stratified_lr": [0.820084, 0.699532],
    "sblr": [0.810127, 0.66952],
    "tsblr": [0.832653, 0.689213],
    "text_svm": [0.773333, 0.541586],
    "text_svm_balanced": [0.813559, 0.656289],
    "text_classifier": [0.905109, 0.880849],
    "text_svd_logistic": [0.779661, 0.595854],
    "text_svd_composite": [0.782258, 0.654268],
    "text_nmf_composite": [0.8, 0.728624],
}


@pytest.mark.parametrize("method", EXPECTED_F1)
def test_text_method_on_toy_news_matches_pinned_f1(method, toy_news):
    with initialize_config_dir(str(CONFIG_DIRECTORY), version_base=None):
        config = OmegaConf.to_container(compose(f"method/{method}").method)
    config = {key: value for key, value in config.items() if key not in ("label", "mark", "search")}
    if "factors" in config:
        config["factors"]["n_components"] = 10  # The configured 100 make the test slow.
    texts, y, test_texts, y_test = toy_news
    fit_parameters = {"X_unlabelled": test_texts} if method == "tsblr" else {}
    predictions = build_estimator(config, seed=0).fit(texts, y, **fit_parameters).predict(test_texts)
    actual = [f1_score(y_test, predictions, average=average) for average in ("micro", "macro")]
    assert actual == pytest.approx(EXPECTED_F1[method], abs=1e-6)
