"""Turn long-form scores into the tables that statistics and figures take.

In the examples, ``report`` is the argument of a script's ``build``, and ``scores`` is ``report.scores``: the
RMSE of the methods ridge, tree and forest on three folds of the data sets cars and houses.
"""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from leaffit.report.builders.run_status import list_planned_runs
from leaffit.report.statistics import Estimate, corrected_t_test
from leaffit.store.results import POOLED_FOLD, RUN_COLUMNS, Results


def format_variant(method: str, setting: str) -> str:
    """Return the name of `method` at `setting`, such as ``tree (max_depth=3)``."""
    return f"{method} ({setting})" if setting else method


def _get_column(frame: pd.DataFrame, axis: str) -> pd.Series:
    """A parameter that no setting has is missing in every row."""
    return frame[axis] if axis in frame else pd.Series(index=frame.index, dtype=float)


@dataclass(frozen=True)
class Scores:
    """A selection of an experiment's scores and timings.

    Tables have the axes asked for: `dataset`, `method`, `setting`, `label`, `step`, `metric`, or a parameter
    of the setting such as `max_depth`. Only folds are ever averaged. A planned cell with a failed or missing
    fold is NaN, because a mean over the other folds could not be compared with its neighbours.

    Parameters
    ----------
    rows : DataFrame
        The scores and timings of the complete runs, with a column per parameter of the settings.
    planned : DataFrame
        A row per planned run, complete or not.

    Examples
    --------
    >>> scores.where(method="tree").mean("rmse", columns="max_depth").to_dict()
    {3: {'cars': 2.0, 'houses': 4.0}}
    """

    rows: pd.DataFrame
    planned: pd.DataFrame

    @classmethod
    def from_results(cls, results: Results) -> "Scores":
        """Select all scores and timings of a result directory.

        Parameters
        ----------
        results : Results
            The output of `leaffit.store.results.read_results`.

        Returns
        -------
        Scores
            The selection.

        Examples
        --------
        >>> Scores.from_results(report.results).list_values("metric")
        ['rmse', 'fit_seconds']
        """
        planned = list_planned_runs(results)
        finished = planned[planned["finished"] >= planned["jobs"]]
        rows = pd.concat([results.scores, results.timings])
        return cls(rows.merge(finished.drop(columns="split_id"), on=RUN_COLUMNS), planned)

    def where(self, **conditions: Any) -> "Scores":
        """Select rows by the values of their axes.

        Parameters
        ----------
        **conditions
            An axis name, with the value or list of values to keep.

        Returns
        -------
        Scores
            The selection.

        Examples
        --------
        >>> scores.where(dataset="cars", method=["tree", "forest"]).mean("rmse").to_dict("index")
        {'cars': {'tree': 2.0, 'forest': 1.0}}
        """
        rows, planned = self.rows, self.planned
        for axis, selected in conditions.items():
            values = list(selected) if isinstance(selected, list | tuple) else [selected]
            if axis in planned or axis not in rows:
                planned = planned[_get_column(planned, axis).isin(values)]
            rows = rows[_get_column(rows, axis).isin(values)]
        return Scores(rows, planned)

    def where_defined(self, parameter: str) -> "Scores":
        """Select the runs whose setting has `parameter`.

        Parameters
        ----------
        parameter : str
            The name of a swept parameter.

        Returns
        -------
        Scores
            The selection.

        Examples
        --------
        >>> scores.where_defined("max_depth").list_values("method")
        ['tree']
        """
        return self.where(**{parameter: self.list_values(parameter)})

    def split_by_setting(self) -> "Scores":
        """Treat each setting of a method as a separate method.

        Returns
        -------
        Scores
            The same rows, with the setting appended to each method's name.

        Examples
        --------
        >>> scores.split_by_setting().list_values("method")
        ['ridge', 'tree (max_depth=3)', 'forest']
        """

        def rename_methods(frame: pd.DataFrame) -> pd.DataFrame:
            return frame.assign(method=list(map(format_variant, frame["method"], frame["setting"])))

        return Scores(rename_methods(self.rows), rename_methods(self.planned))

    def list_values(self, axis: str) -> list:
        """List the distinct values of an axis.

        Parameters
        ----------
        axis : str
            The name of the axis.

        Returns
        -------
        list
            Numbers in ascending order, or names in the order of the experiment.

        Examples
        --------
        >>> scores.list_values("dataset")
        ['cars', 'houses']
        """
        source = self.planned if axis in self.planned else self.rows
        values = list(_get_column(source, axis).dropna().unique())
        return values if any(isinstance(value, str) for value in values) else sorted(values)

    def mean(self, metric: str | list[str], rows: str = "dataset", columns: str = "method") -> pd.DataFrame:
        """Tabulate the mean over folds.

        Parameters
        ----------
        metric : str or list of str
            A list requires "metric" as one of the axes.
        rows, columns : str, default="dataset" and "method"
            The axes of the table.

        Returns
        -------
        DataFrame
            NaN where a run is incomplete.

        Examples
        --------
        >>> scores.mean("rmse")["tree"].to_dict()
        {'cars': 2.0, 'houses': 4.0}
        """
        return self._pivot(metric, rows, columns, "mean")

    def std(self, metric: str | list[str], rows: str = "dataset", columns: str = "method") -> pd.DataFrame:
        """Tabulate the sample standard deviation over folds.

        Parameters
        ----------
        metric : str or list of str
            A list requires "metric" as one of the axes.
        rows, columns : str, default="dataset" and "method"
            The axes of the table.

        Returns
        -------
        DataFrame
            NaN where a run is incomplete.

        Examples
        --------
        >>> scores.std("rmse")["tree"].to_dict()
        {'cars': 0.5, 'houses': 0.5}
        """
        return self._pivot(metric, rows, columns, "std")

    def pooled(self, metric: str | list[str], rows: str = "dataset", columns: str = "method") -> pd.DataFrame:
        """Tabulate the score of the pooled out-of-fold predictions, averaged over repeats.

        Parameters
        ----------
        metric : str or list of str
            A list requires "metric" as one of the axes.
        rows, columns : str, default="dataset" and "method"
            The axes of the table.

        Returns
        -------
        DataFrame
            NaN where a run is incomplete.

        Examples
        --------
        >>> scores.pooled("rmse")["tree"].round(2).to_dict()
        {'cars': 2.04, 'houses': 4.02}
        """
        return self._pivot(metric, rows, columns, "mean", pooled=True)

    def folds(self, metric: str) -> pd.DataFrame:
        """Tabulate the score of each fold. The selection must have one data set.

        Parameters
        ----------
        metric : str
            The metric's name.

        Returns
        -------
        DataFrame
            A row per repeat and fold, and a column per method.

        Examples
        --------
        >>> scores.where(dataset="cars").folds("rmse")["tree"].tolist()
        [1.5, 2.0, 2.5]
        """
        selected = self.where(metric=metric)._select_values(["method"], pooled=False)
        table = selected.pivot(index=["repeat", "fold"], columns="method", values="value")
        return table.reindex(columns=self.list_values("method"))

    def has_shared_folds(self) -> bool:
        """Check that all runs on a data set had the same rows and folds, as paired tests require.

        Returns
        -------
        bool
            False if the data or the protocol differs within any data set.

        Examples
        --------
        >>> scores.has_shared_folds()
        True
        """
        return bool((self.planned.groupby("dataset")["split_id"].nunique() == 1).all())

    def t_test(self, differences: pd.Series) -> tuple[Estimate, float]:
        """Run the corrected resampled t-test with this selection's fold sizes.

        Parameters
        ----------
        differences : Series
            The difference between two methods in each fold.

        Returns
        -------
        difference : Estimate
            The mean difference and its 95% interval.
        p : float
            The two-sided p-value.

        Examples
        --------
        >>> difference, p = scores.t_test(pd.Series([1.0, 2.0, 3.0]))
        >>> f"{difference:.1f}, p = {p:.2f}"
        '2.0 [-1.9, 5.9], p = 0.16'
        """
        return corrected_t_test(differences, self.planned["test_to_train"].mean())

    def _select_values(self, axes: list[str], pooled: bool) -> pd.DataFrame:
        keys = [*axes, "repeat", "fold"]
        selected = self.rows[self.rows["fold"].eq(POOLED_FOLD) == pooled].reindex(columns=[*keys, "value"])
        selected = selected.dropna(subset=axes)
        if selected.duplicated(keys).any():
            metrics = ", ".join(self.list_values("metric"))
            raise ValueError(f"{metrics} varies by more than {' and '.join(axes)}: narrow it with where()")
        return selected

    def _pivot(
        self, metric: str | list[str], rows: str, columns: str, aggregation: str, pooled: bool = False
    ) -> pd.DataFrame:
        measured = self.where(metric=metric)
        groups = measured._select_values([rows, columns], pooled).groupby([rows, columns], sort=False)[
            "value"
        ]
        table = getattr(groups, aggregation)(skipna=False).unstack()
        index, names = (
            metric if axis == "metric" else measured.list_values(axis) for axis in (rows, columns)
        )
        return table.reindex(index=pd.Index(index, name=rows), columns=pd.Index(names, name=columns))
