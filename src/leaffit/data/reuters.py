"""Reuters-21578, read from David D. Lewis's SGML distribution."""

import html
import re
import tarfile
import zlib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from leaffit.data.cache import fetch_cached_file
from leaffit.data.dataset import Dataset, Split
from leaffit.errors import UserError

ARCHIVE_PATH = "reuters21578/reuters21578.tar.gz"
URL = "https://kdd.ics.uci.edu/databases/reuters21578/reuters21578.tar.gz"
SHA256 = "3bae43c9b14e387f76a61b6d82bf98a4fb5d3ef99ef7e7075ff2ccbcf59f9d30"
# Total, ModApte training and ModApte test document counts, from the distribution's README.
EXPECTED_DOCUMENT_COUNTS = (21_578, 9_603, 3_299)
LABEL_SETS = ("topics", "places", "people", "orgs", "exchanges")


class Document(NamedTuple):
    """One news article. `subset` is its ModApte assignment: train, test or unused."""

    subset: str
    title: str
    body: str
    labels: dict[str, list[str]]


def load_reuters(name: str, label_set: str = "topics", top: int | None = None) -> Dataset:
    """Load the ModApte documents with a label that occurs in both subsets, in chronological order.

    Parameters
    ----------
    name : str
        Name of the data set.
    label_set : {"topics", "places", "people", "orgs", "exchanges"}, default="topics"
        The set of categories to predict.
    top : int, default=None
        Keep only this many labels, the most frequent in the training subset.

    Returns
    -------
    Dataset
        Multilabel texts with the ModApte split. Duplicate documents share a group.
    """
    if label_set not in LABEL_SETS:
        raise UserError(f"Reuters has no label set {label_set!r}; choose one of {', '.join(LABEL_SETS)}")
    if top is not None and (type(top) is not int or top < 1):
        raise UserError(f"dataset.top must be a positive integer or null; got {top!r}")
    documents = [
        document
        for document in read_archive(fetch_cached_file(ARCHIVE_PATH, URL, SHA256))
        if document.subset != "unused"
    ]
    labels = _select_labels(documents, label_set, top)
    documents = [document for document in documents if not set(document.labels[label_set]).isdisjoint(labels)]
    y = np.array(
        [[label in document.labels[label_set] for label in labels] for document in documents], dtype=np.int8
    )
    is_train = np.array([document.subset == "train" for document in documents])
    # A news flash has no body, so its title identifies it.
    contents = pd.Series([" ".join((document.body or document.title).split()) for document in documents])
    return Dataset(
        name=name,
        task="multilabel",
        X=pd.Series([f"{document.title}\n{document.body}" for document in documents], name="text"),
        y=y,
        labels=labels,
        groups=pd.factorize(contents)[0],
        order=np.arange(len(documents)),
        splits=(Split(0, 0, np.flatnonzero(is_train), np.flatnonzero(~is_train)),),
        notes=(
            f"Reuters-21578, Distribution 1.0, for research only: the {is_train.sum():,} training and "
            f"{(~is_train).sum():,} test documents of ModApte with one of {len(labels)} {label_set}",
        ),
    )


def read_archive(path: Path) -> list[Document]:
    """Parse the distribution in memory, without extracting it to disk.

    Parameters
    ----------
    path : pathlib.Path
        Location of reuters21578.tar.gz.

    Returns
    -------
    list of Document
    """
    hint = f"delete it or replace it with {URL}"
    files = {}
    try:
        with tarfile.open(path, "r:gz") as archive:
            for member in archive:
                if member.isfile() and member.name.endswith(".sgm") and (file := archive.extractfile(member)):
                    files[member.name] = file.read().decode("latin-1")
    except (tarfile.TarError, zlib.error, EOFError, OSError) as error:
        raise UserError(f"{path} is damaged ({error}); {hint}") from error
    documents = [
        _parse_document(sgml) for name in sorted(files) for sgml in files[name].split("<REUTERS ")[1:]
    ]
    subset_counts = Counter(document.subset for document in documents)
    counts = (len(documents), subset_counts["train"], subset_counts["test"])
    if counts != EXPECTED_DOCUMENT_COUNTS:
        raise UserError(
            f"{path} is damaged (total, training and test document counts: {counts}, "
            f"expected {EXPECTED_DOCUMENT_COUNTS}); {hint}"
        )
    return documents


def _select_labels(documents: list[Document], label_set: str, top: int | None) -> tuple[str, ...]:
    train, test = (
        Counter(
            label
            for document in documents
            if document.subset == subset
            for label in document.labels[label_set]
        )
        for subset in ("train", "test")
    )
    by_frequency = sorted(train.keys() & test.keys(), key=lambda label: (-train[label], label))
    return tuple(sorted(by_frequency[:top]))


def _parse_document(sgml: str) -> Document:
    # The distribution escapes every "<" of the text and never nests a tag in itself,
    # so searching for tags is exact, and many times faster than a markup parser.
    split = re.match(r'TOPICS="YES" LEWISSPLIT="(TRAIN|TEST)"', sgml)
    unprocessed = sgml.partition('<TEXT TYPE="UNPROC">')[2].partition("</TEXT>")[0]
    return Document(
        subset=split[1].lower() if split else "unused",
        title=html.unescape(_get_element_text(sgml, "TITLE")).strip(),
        body=html.unescape(unprocessed or _get_element_text(sgml, "BODY")).strip(),
        labels={
            name: re.findall("<D>(.*?)</D>", _get_element_text(sgml, name.upper())) for name in LABEL_SETS
        },
    )


def _get_element_text(sgml: str, tag: str) -> str:
    start = sgml.find(f"<{tag}>")
    return "" if start < 0 else sgml[start + len(tag) + 2 : sgml.find(f"</{tag}>", start)]
