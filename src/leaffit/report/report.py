"""The object that an experiment's script receives.

In the examples, ``report`` is the argument of a script's ``build``, and ``scores`` is ``report.scores``: the
RMSE of the methods ridge, tree and forest on three folds of the data sets cars and houses.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from leaffit.evaluation.metric_registry import MetricSpec, get_metric_spec
from leaffit.report.builders.claim_record import ClaimRecord
from leaffit.report.rendering import escape, palette
from leaffit.report.rendering.figures import create_figure
from leaffit.report.scores import Scores, format_variant
from leaffit.report.source_items import add_source_number
from leaffit.report.tables import Table, to_markdown
from leaffit.report.verdicts import ClaimResult, get_summary
from leaffit.store.files import write_atomically
from leaffit.store.results import Results
from leaffit.store.run_scores import get_primary_metrics


class Report:
    """The argument of an experiment script's ``build``: its scores, and writers for its outputs.

    Parameters
    ----------
    results : Results
        The experiment's stored results.
    directory : Path
        The parent of ``tables/`` and ``figures/``.

    Attributes
    ----------
    scores : Scores
        All scores and timings.
    methods, datasets : dict of str to dict
        The manifest's entry for each method and data set.
    contents : dict of str to list
        The claims, findings, notes, tables and figures added so far.

    Examples
    --------
    >>> list(report.methods), list(report.datasets)
    (['ridge', 'tree', 'forest'], ['cars', 'houses'])
    """

    def __init__(self, results: Results, directory: Path) -> None:
        self.directory = directory
        self.methods = results.manifest["methods"]
        self.datasets = results.manifest["datasets"]
        self.scores = Scores.from_results(results)
        self.contents: dict[str, list] = {
            key: [] for key in ("claims", "findings", "notes", "tables", "figures")
        }
        self.results = results
        self._metrics = {spec.name: spec for spec in get_primary_metrics(results).values()}
        experiment = results.manifest.get("experiment")
        self._label_prefix = f"{experiment}:" if experiment else ""
        self._styles = self._assign_styles()

    def get_metric(self, name: str) -> MetricSpec:
        """Return the title and direction of a builtin, registered or `protocol.metric` metric.

        Parameters
        ----------
        name : str
            The metric's name.

        Returns
        -------
        MetricSpec
            Its `greater_is_better` is None if the direction is unknown.

        Examples
        --------
        >>> report.get_metric("rmse").title
        'RMSE'
        """
        return self._metrics.get(name) or get_metric_spec(name)

    def register_metric(self, name: str, greater_is_better: bool, title: str = "") -> None:
        """Declare the direction of a probe's metric, so that tables mark its best value and can rank it.

        Parameters
        ----------
        name : str
            The metric's name in scores.csv.
        greater_is_better : bool
            Its direction.
        title : str, default=""
            Its name in captions; `name` if empty.

        Examples
        --------
        >>> report.register_metric("coverage", greater_is_better=True)
        >>> report.get_metric("coverage").greater_is_better
        True
        """
        self._metrics[name] = MetricSpec(name, greater_is_better=greater_is_better, title=title)

    def get_label(self, method: str) -> str:
        """Return the display name of a method.

        Parameters
        ----------
        method : str
            The name of a method, or of a variant from `Scores.split_by_setting`.

        Returns
        -------
        str
            The config's `label`, or `method` if it is unknown.

        Examples
        --------
        >>> report.get_label("tree")
        'Tree'
        """
        return self.get_style(method)["label"]

    def get_style(self, method: str) -> dict[str, Any]:
        """Return the style that a method has in every figure.

        Parameters
        ----------
        method : str
            The name of a method, or of a variant from `Scores.split_by_setting`.

        Returns
        -------
        dict
            The `color`, `marker` and `label` arguments of matplotlib's `plot`.

        Examples
        --------
        >>> report.get_style("forest")
        {'color': '#0072B2', 'marker': 'P', 'label': 'Forest'}
        """
        return self._styles.get(method) or {"color": palette.GREY, "marker": "o", "label": method}

    def add_finding(self, text: str) -> None:
        """Add a sentence to the summary that opens the suite's pages.

        Parameters
        ----------
        text : str
            Plain text, escaped for each format.

        Examples
        --------
        >>> report.add_finding("The forest halves the tree's error.")
        """
        self.contents["findings"].append(text)

    def add_note(self, text: str) -> None:
        """Add a paragraph to the experiment's section of the suite's pages.

        Parameters
        ----------
        text : str
            Plain text, escaped for each format.

        Examples
        --------
        >>> report.add_note("Prices are in thousands.")
        """
        self.contents["notes"].append(text)

    def table(self, name: str, caption: str, table: Table, *, math: bool = False) -> None:
        """Write tables/NAME as .md, .csv and .tex. Methods on either axis are shown by their labels.

        Parameters
        ----------
        name : str
            The file name, without a suffix.
        caption : str
            Plain text, escaped for each format.
        table : Table
            The values to write.
        math : bool, default=False
            Pass ``$...$`` in the caption and cells to LaTeX unescaped. Use it only for text that you trust.

        Examples
        --------
        >>> report.table("rmse", "Mean RMSE.", Table(scores.mean("rmse"), best="min"))
        >>> sorted(path.name for path in report.directory.glob("tables/*"))
        ['rmse.csv', 'rmse.md', 'rmse.tex']
        """
        table = Table(
            self._apply_labels(table.values), self._apply_labels(table.std), table.best, table.within
        )
        cells, numbered_caption = table.format_cells(), add_source_number(name, caption)
        formats = {
            "md": f"{escape.escape_markdown(numbered_caption)}\n\n{to_markdown(cells)}",
            "csv": table.to_csv(),
            "tex": table.to_latex(caption, f"tab:{self._label_prefix}{name}", math),
        }
        for suffix, text in formats.items():
            write_atomically(self.directory / "tables" / f"{name}.{suffix}", text.encode())
        self.contents["tables"].append({"name": name, "caption": numbered_caption, "cells": cells})

    @contextmanager
    def figure(
        self,
        name: str,
        caption: str,
        panels: int = 1,
        columns: int = 3,
        height: float = 2.6,
        timed: bool = False,
        *,
        math: bool = False,
    ) -> Iterator[list[Axes]]:
        """Yield a list of axes, then write figures/NAME as .png and .pdf.

        Parameters
        ----------
        name : str
            The file name, without a suffix.
        caption : str
            Plain text, escaped for each format.
        panels, columns : int, default=1 and 3
            The number of axes, and the maximum per row.
        height : float, default=2.6
            The height of a row, in inches.
        timed : bool, default=False
            Whether it shows times, which vary between runs; its caption in index.html says so.
        math : bool, default=False
            Render ``$...$`` in titles, labels and legends as mathematics.

        Yields
        ------
        list of Axes
            One per panel.

        Examples
        --------
        >>> with report.figure("curve", "A curve.") as (axes,):
        ...     lines = axes.plot([1, 2, 3], **report.get_style("tree"))
        >>> sorted(path.name for path in report.directory.glob("figures/*"))
        ['curve.pdf', 'curve.png']
        """
        with create_figure(self.directory / "figures" / name, panels, columns, height, math) as axes:
            yield axes
        self.contents["figures"].append(
            {"name": name, "caption": add_source_number(name, caption), "timed": timed}
        )

    def claim(
        self,
        id: str,
        statement: str,
        result: ClaimResult,
        rests_on: Sequence[str] = (),
        *,
        tables: Sequence[str] = (),
        figures: Sequence[str] = (),
    ) -> None:
        """Record a claim's verdict for claims.csv and the suite's pages.

        Parameters
        ----------
        id, statement : str
            The claim's identifier and text.
        result : ClaimResult
            The output of a rule in `leaffit.report.claims`.
        rests_on : sequence of str, default=()
            Methods that the verdict depends on, besides the columns of the rule's table.
        tables, figures : sequence of str, default=()
            Names of this experiment's tables and figures that show the evidence.

        Examples
        --------
        >>> report.claim("R1", "Trees beat ridge", ClaimResult("holds", "Half the RMSE."))
        >>> report.contents["claims"][0]["verdict"]
        'holds'
        """
        used = dict.fromkeys([*result.methods, *rests_on])
        reconstructed = [
            name for name in used if name in self.methods and self.methods[name]["mark"] == "reconstructed"
        ]
        effect = result.effect
        ends = (effect.value, effect.low, effect.high) if effect else (None,) * 3
        value, low, high = ("" if pd.isna(end) else f"{end:.4g}" for end in ends)
        self.contents["claims"].append(
            ClaimRecord(
                id=id,
                verdict=result.verdict,
                evidence=result.evidence,
                claim=statement,
                measure=result.measure,
                effect=value,
                low=low,
                high=high,
                rule=result.rule,
                reconstructed=" ".join(reconstructed),
                summary=get_summary(result),
                no_effect="" if result.no_effect is None else f"{result.no_effect:.4g}",
                claimed=list(result.claimed),
                earlier_verdict=result.earlier_verdict or "",
                tables=list(tables),
                figures=list(figures),
            )
        )

    def _assign_styles(self) -> dict[str, dict[str, Any]]:
        styles = {
            name: {"color": color, "marker": marker, "label": self.methods[name]["label"] or name}
            for name, (color, marker) in palette.assign_styles(self.methods).items()
        }
        settings = self.scores.planned.drop_duplicates(["method", "setting"]).query("setting != ''")
        for method, method_settings in settings.groupby("method")["setting"]:
            for setting, marker in zip(method_settings, cycle(palette.MARKERS)):
                label = format_variant(styles[method]["label"], setting)
                styles[format_variant(method, setting)] = styles[method] | {"marker": marker, "label": label}
        return styles

    def _apply_labels(self, frame: pd.DataFrame | None) -> pd.DataFrame | None:
        if frame is None:
            return None
        frame = frame.rename_axis(index="data set") if frame.index.name == "dataset" else frame
        for axis in ("index", "columns"):
            names = getattr(frame, axis)
            if names.name == "method" and names.map(self.get_label).is_unique:
                frame = frame.rename(self.get_label, axis=axis)
        return frame
