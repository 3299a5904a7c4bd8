"""Merges case variants of one category, such as Bonn, BONN, bonn and "Bonn."."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from leaffit.conversion.strings import fold_case, is_word
from leaffit.data.inference.categories import DistinctValues
from leaffit.messages import format_values


def merge_case_variants(
    name: str, distinct: DistinctValues, is_missing: np.ndarray, notes: list[str], force: bool = False
) -> DistinctValues:
    """Replace each word with its most frequent variant. Return `distinct` itself if nothing is merged.

    Codes, such as the genotypes Aa and aa, are case-sensitive unless `force` is set.
    """
    keys = fold_case(distinct.strings)
    if len(keys.unique()) == len(keys):
        return distinct
    table = pd.DataFrame({"key": keys.to_pandas(), "text": distinct.strings.to_pandas()})
    table = table.assign(rows=np.bincount(distinct.indices, minlength=len(table)))[~is_missing]
    row_counts = table.groupby(["key", "text"], as_index=False)["rows"].sum()
    variants = row_counts[row_counts["key"].duplicated(keep=False)]
    if variants.empty:
        return distinct
    variants = variants.sort_values(["key", "rows", "text"], ascending=[True, False, True])
    examples = format_values(list(variants["text"]), 4)
    if not force and not all(map(is_word, variants["text"])):
        notes.append(f"Column {name!r} seems to hold codes, so {examples} stay different values.")
        return distinct
    notes.append(f"Column {name!r}: merged spellings such as {examples}; dataset.nominal keeps them apart.")
    most_frequent = variants.groupby("key")["text"].transform("first")
    variant_indices = pc.index_in(distinct.strings, pa.array(variants["text"], distinct.strings.type))
    replacements = pa.array(most_frequent, distinct.strings.type).take(variant_indices)
    return DistinctValues(pc.coalesce(replacements, distinct.strings), distinct.indices)
