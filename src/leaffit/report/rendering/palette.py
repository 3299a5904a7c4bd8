"""One colour and marker per method, the same in every figure.

The colours are Okabe and Ito's and Paul Tol's, both safe for colour-blind readers. There are more methods
than such colours, so related methods share a colour (all that use plr are vermilion) and differ in marker.
"""

import zlib
from collections.abc import Iterable
from itertools import product

BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PINK, SKY, INDIGO, WINE = "#CC79A7", "#56B4E9", "#332288", "#882255"
OLIVE, GREY, BLACK = "#999933", "#888888", "#000000"

COLORS = (BLUE, VERMILION, GREEN, ORANGE, PINK, SKY, INDIGO, WINE, OLIVE, GREY, BLACK)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "p")
CRITERION_COLORS = {
    "deviation": SKY,
    "slr": GREEN,
    "bslr": ORANGE,
    "gblr": PINK,
    "plr": VERMILION,
    "ols": INDIGO,
}

Style = tuple[str, str]

_BUILTIN_STYLES: dict[str, Style] = {
    **{
        pattern.format(name): (color, marker)
        for name, color in (CRITERION_COLORS | {"constant": GREY, "m5p": BLACK}).items()
        for pattern, marker in [
            ("{}", "o"),
            ("tree_{}", "^"),
            ("composite_{}", "s"),
            ("composite_{}_classifier", "s"),
        ]
    },
    **{f"tree_{name}_deep": (color, "v") for name, color in CRITERION_COLORS.items()},
    "gblr_standardized": (WINE, "D"),
    "regression_tree": (GREY, "^"),
    "m5p_unguarded": (BLACK, "X"),
    "m5p_with_plr": (VERMILION, "X"),
    "composite_m5p_unguarded": (BLACK, "P"),
    "model_tree": (BLUE, "^"),
    "boosted": (BLUE, "s"),
    "boosted_classifier": (BLUE, "s"),
    "boosted_fast": (BLUE, "D"),
    "boosted_fast_classifier": (BLUE, "D"),
    "boosted_accurate": (BLUE, "o"),
    "boosted_accurate_classifier": (BLUE, "o"),
    "model_tree_classifier": (BLUE, "^"),
    "forest": (BLUE, "P"),
    "forest_classifier": (BLUE, "P"),
    "cart": (GREY, "v"),
    "cart_tuned": (GREEN, "v"),
    "cart_pruned": (VERMILION, "v"),
    "bagging": (ORANGE, "P"),
    "random_forest": (GREEN, "P"),
    "random_forest_classifier": (GREEN, "P"),
    "gradient_boosting": (INDIGO, "D"),
    "histogram_boosting": (WINE, "D"),
    "histogram_boosting_classifier": (WINE, "D"),
    "logistic_regression": (OLIVE, "o"),
    "nb": (GREY, "o"),
    "nb_unsmoothed": (GREY, "X"),
    "inb": (BLACK, "o"),
    "text_knn": (PINK, "v"),
    "lr": (OLIVE, "^"),
    "nb_tuned": (GREY, "s"),
    "inb_tuned": (BLACK, "s"),
    "lr_tuned": (OLIVE, "s"),
    "stratified_lr_tuned": (SKY, "s"),
    "sblr_tuned": (INDIGO, "s"),
    "sblr_tuned_flat": (INDIGO, "P"),
    "sblr_threshold": (INDIGO, "s"),
    "tsblr_threshold": (VERMILION, "s"),
    "tsblr_loss": (GREEN, "D"),
    "tsblr_loss_threshold": (GREEN, "s"),
    "stratified_lr": (SKY, "^"),
    "sblr": (INDIGO, "^"),
    "sblr_flat": (INDIGO, "X"),
    "tsblr": (VERMILION, "D"),
    "text_svm": (ORANGE, "o"),
    "text_svm_balanced": (ORANGE, "D"),
    "text_svd_logistic": (GREEN, "o"),
    "text_svd_composite": (GREEN, "s"),
    "text_nmf_composite": (WINE, "s"),
    "text_classifier": (BLUE, "p"),
    "kmeans": (BLUE, "o"),
    "kmedoids": (VERMILION, "X"),
    "lightgbm": (OLIVE, "v"),
    "lightgbm_classifier": (OLIVE, "v"),
    "lightgbm_linear": (OLIVE, "D"),
    "xgboost": (PINK, "X"),
    "xgboost_classifier": (PINK, "X"),
    "catboost": (WINE, "p"),
    "catboost_classifier": (WINE, "p"),
    "chimeraboost": (VERMILION, ">"),
    "chimeraboost_classifier": (VERMILION, ">"),
    "cubist": (ORANGE, "v"),
    "cubist_committees": (ORANGE, "X"),
}
_ALL_STYLES = [(color, marker) for marker, color in product(MARKERS, COLORS)]


def assign_styles(methods: Iterable[str]) -> dict[str, Style]:
    """Return a style per method: from `_BUILTIN_STYLES`, or else selected by a hash of its name."""
    selected = {method: _BUILTIN_STYLES[method] for method in methods if method in _BUILTIN_STYLES}
    for method in sorted(set(methods) - set(selected)):
        start = zlib.crc32(method.encode()) % len(_ALL_STYLES)
        taken = list(selected.values())
        colors = {color for color, _ in taken}
        selected[method] = min(
            _ALL_STYLES[start:] + _ALL_STYLES[:start],
            key=lambda style: (taken.count(style), style[0] in colors),
        )
    return selected
