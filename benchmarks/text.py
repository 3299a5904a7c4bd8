"""Reuters parsing, text features, sbLR and TextClassifier, each beside a plain baseline.

`python -m benchmarks.text tasks` compares accuracy on other label sets and splits instead, and
`python -m benchmarks.text corpora [CSV ...]` on other corpora: files with the columns text and label.
"""

import os
import sys
import tarfile
import time
import warnings
from collections.abc import Iterator, Sequence
from html.parser import HTMLParser
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from benchmarks.timing import measure_seconds, print_table
from leaffit import TextClassifier
from leaffit.data import reuters
from leaffit.data.cache import fetch_cached_file
from leaffit.data.dataset import Dataset
from leaffit.models.text.features import TextFeatures
from leaffit.models.text.logistic import SampledLogistic
from leaffit.models.text.model import TextModel
from leaffit.models.text.scorer import PerTopic
from leaffit.models.text.tokens import get_tokenizer

TrainTestData = tuple[list[str], np.ndarray, list[str], np.ndarray]


def split_modapte(
    data: Dataset, rows: np.ndarray | None = None, y: np.ndarray | None = None
) -> TrainTestData:
    """Return ModApte's training and test sets, restricted to the mask `rows`."""
    y = data.y if y is None else y
    train, test = (
        part if rows is None else part[rows[part]] for part in (data.splits[0].train, data.splits[0].test)
    )
    return data.X[train].tolist(), y[train], data.X[test].tolist(), y[test]


def compute_f1_scores(y_test: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    present = np.unique(y_test) if y_test.ndim == 1 else np.flatnonzero(y_test.any(axis=0))
    return {
        "micro_f1": f1_score(y_test, predicted, average="micro"),
        "macro_f1": f1_score(y_test, predicted, average="macro", labels=present),
    }


def make_stem_svm() -> TextModel:
    scorer = PerTopic(LinearSVC(class_weight="balanced", random_state=0))
    return TextModel(TextFeatures(stemmer="english"), scorer)


def make_ngram_svm(texts: list[str]) -> Pipeline:
    """A balanced SVM on word 1-2-grams and character 2-5-grams; for Chinese texts, character 1-3-grams."""
    is_chinese = pd.Series(texts).str.contains("[\u4e00-\u9fff]").mean() > 0.5
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(1, 3) if is_chinese else (2, 5), sublinear_tf=True, min_df=2
    )
    svm = LinearSVC(class_weight="balanced", dual=True, tol=0.01, random_state=0)
    return make_pipeline(make_union(words, characters), OneVsRestClassifier(svm))


def benchmark_raw_text(task: TrainTestData, baselines: dict[str, Any]) -> Iterator[dict[str, object]]:
    texts, y, test_texts, y_test = task
    for name, model in ({"TextClassifier()": TextClassifier()} | baselines).items():
        get_tokenizer.cache_clear()
        start, start_cpu = time.perf_counter(), time.process_time()
        model.fit(texts, y)
        fitted, cpu = time.perf_counter(), time.process_time() - start_cpu
        predicted = model.predict(test_texts)
        times = {"fit_s": fitted - start, "fit_cpu_s": cpu, "predict_s": time.perf_counter() - fitted}
        yield {"model": name, **compute_f1_scores(y_test, predicted), **times}


def benchmark_reading(texts: list[str]) -> list[dict[str, object]]:
    archive = fetch_cached_file(reuters.ARCHIVE_PATH, reuters.URL, reuters.SHA256)

    def scan_markup() -> None:
        with tarfile.open(archive) as files:
            for member in files:
                if member.name.endswith(".sgm"):
                    HTMLParser().feed(files.extractfile(member).read().decode("latin-1"))

    def extract_uncached_features() -> None:
        get_tokenizer.cache_clear()
        TextFeatures().fit_transform(texts)

    steps = {
        "read_archive": lambda: reuters.read_archive(archive),
        "html.parser, keeping nothing": scan_markup,
        "TextFeatures, first time": extract_uncached_features,
        "TextFeatures, later folds": lambda: TextFeatures().fit_transform(texts),
        "TfidfVectorizer": lambda: TfidfVectorizer().fit_transform(texts),
    }
    return [{"step": name, "seconds": measure_seconds(step)} for name, step in steps.items()]


def benchmark_fixed_features(task: TrainTestData) -> Iterator[dict[str, object]]:
    texts, y, test_texts, y_test = task
    features = TextFeatures(stemmer="english")
    X, X_test = features.fit_transform(texts), features.transform(test_texts)
    svm = OneVsRestClassifier(LinearSVC(class_weight="balanced", random_state=0))
    for name, model in {"sbLR": SampledLogistic(), "balanced LinearSVC": svm}.items():
        with threadpool_limits(1):
            fit = measure_seconds(lambda model=model: model.fit(X, y))
        yield {"model": name, "fit_s": fit, **compute_f1_scores(y_test, model.decision_function(X_test) > 0)}


def make_other_tasks(data: Dataset) -> dict[str, TrainTestData]:
    texts, y, test_texts, y_test = split_modapte(data)
    sample = np.random.default_rng(0).permutation(len(texts))
    return {
        "top 10 topics": split_modapte(reuters.load_reuters("reuters10", top=10)),
        "places": split_modapte(reuters.load_reuters("places", "places")),
        "people": split_modapte(reuters.load_reuters("people", "people")),
        "organisations": split_modapte(reuters.load_reuters("orgs", "orgs")),
        "stories with one topic": split_modapte(data, data.y.sum(axis=1) == 1, data.y.argmax(axis=1)),
        "ModApte reversed": (test_texts, y_test, texts, y),
    } | {
        f"{size} training stories": (
            [texts[row] for row in sample[:size]],
            y[sample[:size]],
            test_texts,
            y_test,
        )
        for size in (100, 1000)
    }


def split_corpus(path: Path) -> TrainTestData:
    """Drop duplicate texts and hold out a stratified 30%."""
    corpus = pd.read_csv(path).drop_duplicates("text")
    train, test = train_test_split(corpus, test_size=0.3, random_state=0, stratify=corpus["label"])
    return train["text"].tolist(), train["label"].to_numpy(), test["text"].tolist(), test["label"].to_numpy()


def delete_characters(texts: list[str], seed: int) -> list[str]:
    """Simulate misspellings by deleting each character with probability 0.1."""
    rng = np.random.default_rng(seed)
    return ["".join(compress(text, rng.random(len(text)) > 0.1)) for text in texts]


def make_corpus_tasks(modapte: TrainTestData, extra_paths: list[Path]) -> dict[str, TrainTestData]:
    directory = Path(os.environ["LEAFFIT_DATA"], "tables", "text")
    paths = [directory / "bbc_news.csv.gz", directory / "lenta_titles.csv.gz", *extra_paths]
    texts, y, test_texts, y_test = modapte
    titles, test_titles = ([text.partition("\n")[0] for text in part] for part in (texts, test_texts))
    return {path.name.partition(".")[0]: split_corpus(path) for path in paths} | {
        "Reuters titles": (titles, y, test_titles, y_test),
        "misspelled titles": (delete_characters(titles, 0), y, delete_characters(test_titles, 1), y_test),
    }


def main(arguments: Sequence[str] = ()) -> None:
    # The baseline keeps scikit-learn's default number of iterations, which some rare labels exceed.
    warnings.simplefilter("ignore", ConvergenceWarning)
    data = reuters.load_reuters("reuters90")
    modapte = texts, y, _, _ = split_modapte(data)
    TextClassifier().fit(texts[:50], y[:50])  # Compiles the kernels.
    match arguments:
        case ["tasks"]:
            rows = [
                {"task": name, **row}
                for name, task in make_other_tasks(data).items()
                for row in benchmark_raw_text(task, {"balanced LinearSVC": make_stem_svm()})
            ]
            print_table("Other label sets and splits", rows)
        case ["corpora", *paths]:
            for name, task in make_corpus_tasks(modapte, list(map(Path, paths))).items():
                print_table(name, list(benchmark_raw_text(task, {"n-gram SVM": make_ngram_svm(task[0])})))
        case []:
            baselines = {"balanced LinearSVC": make_stem_svm(), "n-gram SVM": make_ngram_svm(texts)}
            print_table("Reading Reuters, and features of ModApte's training part", benchmark_reading(texts))
            print_table("90 topics on one matrix, one thread", list(benchmark_fixed_features(modapte)))
            print_table("ModApte-90 from raw text", list(benchmark_raw_text(modapte, baselines)))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
