"""Mixins that add the inspection methods to the tabular estimators."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from leaffit.models import validation
from leaffit.models.base import TrainingData
from leaffit.models.inspection.columns import get_feature_names, list_encoded_columns
from leaffit.models.inspection.importance import compute_quantiles, compute_total_effects
from leaffit.models.inspection.node import TreeNode
from leaffit.models.inspection.spreadsheet import FormulaRowBuilder
from leaffit.models.inspection.sql import QueryBuilder
from leaffit.models.inspection.text_export import TreeTextFormatter
from leaffit.models.monotonic_constraints import resolve_constraints
from leaffit.models.tree_structure import TreeEnsemble

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BASELINE_COLUMN = "(baseline)"


class ContributionsMixin:
    """Feature contributions and importances. Must precede `TabularEstimator` in the base classes."""

    trees_: Any
    classes_: np.ndarray
    n_features_in_: int
    _validate_and_encode: Callable[..., np.ndarray]

    def _record_feature_statistics(self, data: TrainingData) -> None:
        self._feature_means = np.einsum("i,ij->j", data.counts, data.X) / data.counts.sum()
        self._feature_quantiles = compute_quantiles(data.X, data.counts, self._get_source_indices())

    def contributions(self, X: Any) -> pd.DataFrame:
        """Decompose each prediction into one additive term per input column, plus a baseline.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The rows to explain.

        Returns
        -------
        DataFrame of shape (n_samples, n_features + 1)
            The last column is the baseline, which all rows share. A row sums to `predict`, or for a
            classifier to the score of `classes_[1]`: the mean vote in a forest, otherwise the log-odds.
            With more than two classes, `frame[label]` is the table of that class. Under the Poisson
            and gamma losses, a row sums to the logarithm of `predict`.

        Raises
        ------
        ValueError
            If the base estimator of an ensemble is not a leaffit tree, or the leaves are not linear.

        Examples
        --------
        >>> import pandas as pd
        >>> from leaffit import LinearRegressor
        >>> X = pd.DataFrame({"area": range(21)})
        >>> model = LinearRegressor().fit(X, 1 + 2 * X["area"])
        >>> model.contributions(X[15:16]).round()
            area  (baseline)
        15  10.0        21.0
        """
        trees, X_encoded = self._get_linear_trees("contributions"), self._validate_and_encode(X)
        contributions = np.zeros((self._count_outputs(), len(X_encoded), self.n_features_in_ + 1))
        contributions[:, :, -1] = np.reshape(getattr(self, "baseline_scores_", 0.0), (-1, 1))
        trees.add_contributions(X_encoded, self._feature_means, self._get_source_indices(), contributions)
        index, names = (
            X.index if isinstance(X, pd.DataFrame) else None,
            [*get_feature_names(self), BASELINE_COLUMN],
        )
        frames = [pd.DataFrame(output, index, names) for output in contributions]
        return frames[0] if len(frames) == 1 else pd.concat(frames, axis=1, keys=self.classes_)

    @property
    def feature_importances_(self) -> np.ndarray:
        """The relative change in the prediction when each input column is resampled.

        Returns
        -------
        ndarray of shape (n_features_in_,)
            Non-negative values that sum to 1, or all zeros for a constant model.

        Examples
        --------
        >>> import pandas as pd
        >>> from leaffit import LinearRegressor
        >>> X = pd.DataFrame({"area": range(21)})
        >>> model = LinearRegressor().fit(X, 1 + 2 * X["area"])
        >>> model.feature_importances_
        array([1.])
        """
        check_is_fitted(self)
        predict = partial(self.trees_.predict, n_outputs=self._count_outputs())
        effects = compute_total_effects(
            predict, self._feature_quantiles, self._get_source_indices(), self.n_features_in_
        )
        return effects / (effects.sum() or 1.0)

    def _get_linear_trees(self, method_name: str) -> TreeEnsemble:
        check_is_fitted(self)
        if not isinstance(self.trees_, TreeEnsemble):
            raise ValueError(
                f"{method_name} needs linear leaves: leaffit's own trees as the base estimator, "
                "and a leaf_model that is linear in the inputs"
            )
        return self.trees_

    def _count_outputs(self) -> int:
        """Return the number of scores per row: one per class, but one for two classes or regression."""
        n_classes = len(getattr(self, "classes_", ()))
        return n_classes if n_classes > 2 else 1

    def _get_source_indices(self) -> np.ndarray:
        # If there is nothing to encode, the encoder returns one column of zeros.
        return np.array([column.source_index for column in list_encoded_columns(self)] or [0])


class EquationsMixin(ContributionsMixin):
    """Text, formula, SQL and plot exports of a single tree. A linear model is a tree of one leaf.

    A classifier's `trees_` has one member per output, all of one structure: the log-odds of `classes_[1]`
    for two classes, else each class's input to the softmax.
    """

    def to_text(self, exact: bool = False) -> str:
        """Format the tree as nested conditions and leaf equations.

        Parameters
        ----------
        exact : bool, default=False
            Whether to write full precision, all categories and the clipping bounds.

        Returns
        -------
        str
            The tree, followed by notes on how the inputs are encoded.

        Examples
        --------
        >>> import pandas as pd
        >>> from leaffit import LinearRegressor
        >>> X = pd.DataFrame({"area": range(21)})
        >>> model = LinearRegressor().fit(X, 1 + 2 * X["area"])
        >>> model.to_text().splitlines()[0]
        'y = 1 + 2 * area  # 21 rows'
        """
        return self._create_formatter("to_text", exact).format_tree()

    def equations(self, exact: bool = False) -> pd.DataFrame:
        """List the conditions and the equation of each leaf.

        Parameters
        ----------
        exact : bool, default=False
            Whether to write full precision, all categories and the clipping bounds.

        Returns
        -------
        DataFrame of shape (n_leaves, 3)
            Columns "rows" (training samples), "conditions" and "equation", indexed as by `apply`.
            A classifier adds the column "class", and with more than two classes has a row per leaf
            and class.

        Examples
        --------
        >>> import pandas as pd
        >>> from leaffit import LinearRegressor
        >>> X = pd.DataFrame({"area": range(21)})
        >>> model = LinearRegressor().fit(X, 1 + 2 * X["area"])
        >>> model.equations().loc[0, "equation"]
        'y = 1 + 2 * area'
        """
        formatter = self._create_formatter("equations", exact)
        leaves = [
            (
                node.node_id,
                node.record["count"],
                formatter.conditions.format_path(path),
                label,
                " ".join(parts),
            )
            for node, path in formatter.root.iter_subtree()
            if node.is_leaf
            for label, parts in zip(
                formatter.output_labels, formatter.format_equations(node, path), strict=True
            )
        ]
        table = pd.DataFrame(leaves, columns=["leaf", "rows", "conditions", "class", "equation"])
        return table.set_index("leaf").drop(columns=[] if formatter.classes else "class")

    def to_formulas(self, row: int = 2) -> dict[str, str]:
        """Export the model as spreadsheet formulas for the cells to the right of a row of inputs.

        Parameters
        ----------
        row : int, default=2
            The sheet row that holds the inputs, starting in column A.

        Returns
        -------
        dict of str to str
            The formula under each column header. The last one, "prediction", equals `predict`; for a
            classifier it follows a "probability_CLASS" per class. References are relative, so the cells
            can be filled down.

        Examples
        --------
        >>> import pandas as pd
        >>> from leaffit import LinearRegressor
        >>> X = pd.DataFrame({"area": range(21)})
        >>> model = LinearRegressor().fit(X, 1 + 2 * X["area"])
        >>> list(model.to_formulas())
        ['input 0: area', 'prediction']
        """
        root = TreeNode(self._get_linear_trees("to_formulas"))
        builder = FormulaRowBuilder(
            list_encoded_columns(self), self.n_features_in_, validation.check_integer("row", row)
        )
        return builder.build_formulas(root, self._list_classes())

    def to_sql(
        self, table: str | Sequence[str] = "data", dialect: str = "duckdb", keep_columns: Sequence[str] = ()
    ) -> str:
        """Export the model as a SQL query that predicts each row of a table.

        Parameters
        ----------
        table : str or sequence of str, default="data"
            The unquoted name of a table or view that has the training columns, or the parts of a
            qualified name, such as ``("sales", "orders")``.
        dialect : {"duckdb", "sqlite"}, default="duckdb"
            The database that runs the query.
        keep_columns : sequence of str, default=()
            Columns of `table` to copy to the result, such as its key.

        Returns
        -------
        str
            A SELECT statement. Its columns are `keep_columns`, for a classifier a "probability_CLASS"
            per class, and "prediction", which equals `predict`.

        Examples
        --------
        >>> import sqlite3
        >>> import pandas as pd
        >>> from leaffit import LinearRegressor
        >>> X = pd.DataFrame({"area": range(21)})
        >>> model = LinearRegressor().fit(X, 1 + 2 * X["area"])
        >>> connection = sqlite3.connect(":memory:")
        >>> _ = X[15:16].to_sql("houses", connection)
        >>> pd.read_sql(model.to_sql("houses", "sqlite", keep_columns=["area"]), connection).round()
           area  prediction
        0    15        31.0
        >>> connection.close()
        """
        root = TreeNode(self._get_linear_trees("to_sql"))
        builder = QueryBuilder(list_encoded_columns(self), dialect)
        return builder.build_query(root, self._list_classes(), table, keep_columns)

    def plot(self, max_depth: int = 4) -> "Figure":
        """Plot the tree. An edge's width grows with its fraction of the training samples.

        Parameters
        ----------
        max_depth : int, default=4
            Subtrees below this depth are collapsed.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import pandas as pd
        >>> from leaffit import LinearRegressor
        >>> X = pd.DataFrame({"area": range(21)})
        >>> model = LinearRegressor().fit(X, 1 + 2 * X["area"])
        >>> model.plot().axes[0].texts[0].get_text().splitlines()
        ['leaf 0, 21 rows', 'y = 1 + 2 * area']
        """
        from leaffit.models.inspection.plotting import plot_tree  # Deferred: matplotlib is slow to import.

        formatter = self._create_formatter("plot", exact=False)
        return plot_tree(formatter, validation.check_integer("max_depth", max_depth, min_value=0))

    def _list_classes(self) -> list[Any]:
        """Return `classes_` as Python values; empty for a regressor."""
        return np.asarray(getattr(self, "classes_", ())).tolist()

    def _create_formatter(self, method_name: str, exact: bool) -> TreeTextFormatter:
        root = TreeNode(self._get_linear_trees(method_name))
        return TreeTextFormatter(
            root, list_encoded_columns(self), self._list_classes(), exact, self._find_constrained_sources()
        )

    def _find_constrained_sources(self) -> set[int]:
        """Return the indices of the inputs that `monotonic_cst` constrains."""
        constraints = getattr(self, "monotonic_cst", None)
        if constraints is None:
            return set()
        columns = list_encoded_columns(self)
        numeric = sorted({column.source_index for column in columns if column.spec.kind != "category"})
        return {numeric[index] for index in np.flatnonzero(resolve_constraints(self, constraints))}
