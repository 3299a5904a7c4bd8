"""The class paths in models logged by commit 167dd44, and the error for loading such a model directly.

MLflow imports those paths before any estimator code runs. An import hook therefore reports the ones
that do not exist, whatever the current layout of `leaffit.models` is.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import NoReturn

MIGRATION_HINT = (
    "this model was stored by an earlier release of leaffit. If it was logged to MLflow, run "
    "`leaffit migrate` (with the same output= and MLFLOW_TRACKING_URI) and load it again; "
    "docs/models.md covers pickles"
)

# Class path -> stored type name. The keys are file contents: never update them when a class moves.
RELEASED_TYPES = {
    f"leaffit.models.{path}": type_name
    for path, type_name in {
        "linear.LinearRegressor": "linear_regressor",
        "tree.regressor.ModelTreeRegressor": "model_tree_regressor",
        "tree.m5p.M5PRegressor": "m5p_regressor",
        "tree.trees.Trees": "tree_ensemble",
        "ensemble.forest.ForestRegressor": "forest_regressor",
        "ensemble.forest.ForestClassifier": "forest_classifier",
        "ensemble.boosting.BoostedRegressor": "boosted_regressor",
        "ensemble.boosting.BoostedClassifier": "boosted_classifier",
        "ensemble.learners.Regressors": "regressor_ensemble",
        "encoding.Encoding": "tabular_encoder",
        "encoding.Nominal": "category_encoding",
        "text.classifier.TextClassifier": "text_classifier",
        "text.model.TextModel": "text_model",
        "text.model.TransductiveTextModel": "transductive_text_model",
        "text.features.TextFeatures": "text_features",
        "text.labels.Labelling": "label_decoder",
        "text.candidates.TopicCounts": "label_statistics",
        "text.judge.Judge": "stacking_meta_classifier",
        "text.bayes.NaiveBayes": "naive_bayes",
        "text.bayes.ReweightedNaiveBayes": "reweighted_naive_bayes",
        "text.logistic.SampledLogistic": "sampled_logistic",
        "text.logistic.TransductiveLogistic": "transductive_logistic",
        "text.relevance.RelevanceLogistic": "relevance_logistic",
        "text.neighbours.NeighbourVote": "neighbor_vote",
        "text.scorer.PerTopic": "one_vs_rest",
    }.items()
}
_RELEASED_MODULES = {path.rsplit(".", depth)[0] for path in RELEASED_TYPES for depth in (1, 2)} - {"leaffit"}


class _HintLoader(SourceFileLoader):
    """Adds the hint to the AttributeError for a released class that the module does not define."""

    def exec_module(self, module: ModuleType) -> None:
        def raise_attribute_error(name: str) -> NoReturn:
            hint = f": {MIGRATION_HINT}" if f"{self.name}.{name}" in RELEASED_TYPES else ""
            raise AttributeError(f"module {self.name!r} has no attribute {name!r}{hint}")

        vars(module)["__getattr__"] = raise_attribute_error
        super().exec_module(module)


class _HintFinder:
    """Adds the hint to the ModuleNotFoundError for a released module that does not exist."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name not in _RELEASED_MODULES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None:
            raise ModuleNotFoundError(f"No module named {name!r}: {MIGRATION_HINT}", name=name)
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _HintLoader(name, spec.loader.path)
        return spec


def install_migration_hint() -> None:
    """Install the import hook. It affects only the modules of `RELEASED_TYPES`."""
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _HintFinder)
