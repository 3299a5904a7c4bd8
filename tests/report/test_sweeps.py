import numpy as np
import pandas as pd
import pytest

from leaffit.evaluation.metric_registry import METRICS
from leaffit.report.builders.sweeps import compute_importances, plot_sweep
from leaffit.report.rendering import figures

RNG = np.random.default_rng(0)
TRIALS = pd.DataFrame(
    {
        "rate": 10 ** RNG.uniform(-3, 0, 60),
        "depth": pd.Series([2, 5, None] * 20, dtype=object),
        "loss": RNG.choice(["squared", "$huber{$"], 60),
        "prune": RNG.choice([True, False], 60),
    }
)
SCORES = np.log(TRIALS["rate"]) ** 2


@pytest.mark.parametrize("varied", [["rate"], ["depth"], ["rate", "loss"], ["depth", "prune"], list(TRIALS)])
def test_plot_sweep_with_failed_trials_writes_both_formats(tmp_path, varied):
    plot_sweep(TRIALS[varied].assign(score=SCORES.mask(SCORES > 40)), METRICS["rmse"], tmp_path)
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "sweep.pdf").read_bytes().startswith(b"%PDF")


@pytest.fixture
def plot_axes(tmp_path, monkeypatch):
    def plot(metric, **columns):
        saved = []
        monkeypatch.setattr(figures, "_save_figure", lambda figure, stem: saved.append(figure))
        plot_sweep(pd.DataFrame(columns), METRICS[metric], tmp_path)
        return saved[0].axes[0]

    return plot


@pytest.mark.parametrize(("metric", "expected_best"), [("rmse", [2, 0.1]), ("r2", [3, 0.9])])
def test_plot_sweep_with_one_parameter_plots_scores_and_best(plot_axes, metric, expected_best):
    curve, best = plot_axes(metric, depth=[3, 1, 2, 4], score=[0.9, 0.5, 0.1, np.nan]).lines
    assert curve.get_xydata().tolist() == [[1, 0.5], [2, 0.1], [3, 0.9]]
    assert best.get_xydata().tolist() == [expected_best]


def test_plot_sweep_with_two_parameters_plots_score_grid_and_best(plot_axes):
    axes = plot_axes("rmse", depth=[1, 1, 2, 2], rate=[0.1, 1, 0.1, 1], score=[4.0, 3.0, 1.0, 2.0])
    assert axes.collections[0].get_array().tolist() == [[4, 3], [1, 2]]
    assert axes.lines[0].get_xydata().tolist() == [[0.5, 1.5]]


def test_compute_importances_ranks_influential_parameter_first():
    assert compute_importances(TRIALS.drop(columns="depth"), SCORES)["rate"] > 0.9


def test_plot_sweep_without_scores_or_variation_writes_nothing(tmp_path):
    plot_sweep(TRIALS.assign(score=np.nan), METRICS["rmse"], tmp_path)
    plot_sweep(pd.DataFrame({"depth": [3, 3], "score": [1, 2]}), METRICS["rmse"], tmp_path)
    assert not list(tmp_path.iterdir())
