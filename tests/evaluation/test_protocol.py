import numpy as np
import pytest
from sklearn.model_selection import KFold, StratifiedKFold

from leaffit.data.dataset import Split
from leaffit.errors import UserError
from leaffit.evaluation.protocol import CrossValidationConfig, make_inner_splits, make_splits

TASKS = ["regression", "classification", "multilabel"]


def list_test_indices(splits):
    return [split.test.tolist() for split in splits]


@pytest.mark.parametrize("task", TASKS)
def test_make_splits_with_repeats_tests_every_row_once_per_repeat(make_dataset, task):
    splits = make_splits(make_dataset(task), CrossValidationConfig(repeats=2))
    assert list_test_indices(splits) == list_test_indices(
        make_splits(make_dataset(task), CrossValidationConfig(repeats=2))
    )
    assert list_test_indices(splits[:5]) != list_test_indices(splits[5:])
    for repeat in (splits[:5], splits[5:]):
        assert sorted(np.concatenate(list_test_indices(repeat))) == list(range(200))
    for split in splits:
        assert sorted([*split.train, *split.test]) == list(range(200))
        assert abs(len(split.test) - 40) <= 2


def test_make_splits_for_regression_stratifies_by_decile(make_dataset):
    dataset = make_dataset()
    decile = dataset.y.argsort().argsort() // 20
    for split in make_splits(dataset, CrossValidationConfig()):
        assert np.bincount(decile[split.test]).tolist() == [4] * 10


def test_make_splits_with_rare_class_stratifies_evenly(make_dataset):
    y = np.repeat([0, 1, 2], [150, 48, 2])
    splits = make_splits(make_dataset("classification", y=y), CrossValidationConfig())
    counts = np.array([np.bincount(y[split.test], minlength=3) for split in splits])
    assert np.ptp(counts, axis=0).max() <= 1


def test_make_splits_with_rare_labels_and_groups_stratifies_without_overlap(make_dataset):
    rng = np.random.default_rng(1)
    y = rng.random((2000, 12)) < np.geomspace(0.005, 0.3, 12)
    groups = rng.integers(1800, size=2000)
    splits = make_splits(make_dataset("multilabel", 2000, y=y, groups=groups), CrossValidationConfig())
    counts = np.array([y[split.test].sum(axis=0) for split in splits])
    assert (np.ptp(counts, axis=0) <= np.maximum(2, 0.15 * counts.mean(axis=0))).all()
    assert not any(set(groups[split.train]) & set(groups[split.test]) for split in splits)


@pytest.mark.parametrize("task", TASKS)
def test_grouped_protocol_has_no_group_overlap_in_outer_or_inner_splits(make_dataset, task):
    groups = np.repeat(np.arange(6), [120, 40, 20, 10, 5, 5])
    dataset, protocol = make_dataset(task, groups=groups), CrossValidationConfig("grouped")
    for outer in make_splits(dataset, protocol):
        inner = make_inner_splits(dataset, outer, protocol)
        assert sorted(np.concatenate(list_test_indices(inner))) == outer.train.tolist()
        for split in (outer, *inner):
            assert len(split.test) and not set(groups[split.train]) & set(groups[split.test])


def test_auto_protocol_with_time_order_trains_on_earlier_rows(make_dataset):
    order = np.random.default_rng(0).integers(30, size=200)
    dataset = make_dataset(order=order)
    protocol = CrossValidationConfig("auto").resolve_kind(dataset)
    outer = make_splits(dataset, protocol)
    assert len(outer) == 5
    for split in (*outer, *make_inner_splits(dataset, outer[-1], protocol)):
        assert order[split.train].max() < order[split.test].min()


@pytest.mark.parametrize(("train_fraction", "folds"), [(0.1, 5), (0.25, 4), (0.33, 3), (0.7, 3), (0.9, 5)])
def test_make_splits_with_train_share_has_disjoint_smaller_sides(make_dataset, train_fraction, folds):
    splits = make_splits(make_dataset(rows=600), CrossValidationConfig(train_share=train_fraction))
    assert [len(split.train) / 600 for split in splits] == pytest.approx([train_fraction] * folds, abs=0.005)
    smaller = np.concatenate([min(split.train, split.test, key=len) for split in splits])
    assert len(set(smaller)) == len(smaller)


def test_make_splits_with_train_rows_nests_samples_and_keeps_test_rows(make_dataset):
    dataset = make_dataset("classification")
    small, large = (make_splits(dataset, CrossValidationConfig(train_rows=rows))[0] for rows in (30, 90))
    assert (len(small.train), len(large.train)) == (30, 90)
    assert set(small.train) < set(large.train)
    assert list_test_indices([small]) == list_test_indices([large])
    assert np.bincount(dataset.y[small.train]) == pytest.approx(np.bincount(dataset.y) * 30 / 200, abs=1.1)


@pytest.mark.parametrize(("task", "splitter"), [("regression", KFold), ("classification", StratifiedKFold)])
def test_peers_protocol_matches_scikit_learn_splitters(make_dataset, task, splitter):
    dataset = make_dataset(task)
    expected = splitter(5, shuffle=True, random_state=0).split(dataset.X, dataset.y)
    assert list_test_indices(make_splits(dataset, CrossValidationConfig("peers"))) == [
        test.tolist() for _, test in expected
    ]


@pytest.mark.parametrize("kind", ["auto", "cv", "peers"])
def test_cross_validation_with_groups_has_no_group_overlap(make_dataset, kind):
    groups = np.arange(200) // 10
    for split in make_splits(make_dataset(groups=groups), CrossValidationConfig(kind)):
        assert not set(groups[split.train]) & set(groups[split.test])


def test_auto_protocol_with_given_splits_uses_them(make_dataset):
    given = Split(0, 0, np.arange(150), np.arange(150, 200))
    assert list_test_indices(
        make_splits(make_dataset(splits=(given,)), CrossValidationConfig("auto"))
    ) == list_test_indices([given])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "given"}, "no splits of its own"),
        ({"kind": "grouped"}, "no groups"),
        ({"kind": "peers", "folds": 1, "train_share": 0.5}, "protocol.folds is 1"),
        ({"folds": 201}, "cannot divide 200 rows"),
        ({"repeats": 10**9}, "too many"),
        ({"folds": 1}, "at least 2"),
        ({"train_share": 10}, "train_share is 10"),
    ],
)
def test_make_splits_with_invalid_protocol_raises(make_dataset, options, message):
    with pytest.raises(UserError, match=message):
        make_splits(make_dataset(), CrossValidationConfig(**options))


@pytest.mark.parametrize(
    "options", [{"kind": "auto"}, {"kind": "time", "train_share": 0.5}, {"kind": "given"}]
)
def test_splits_with_groups_and_time_honour_both_in_outer_and_inner_folds(make_dataset, options):
    order = np.random.default_rng(0).permutation(200)
    groups = (order + 1) // 4
    given = (Split(0, 0, np.flatnonzero(groups < 40), np.flatnonzero(groups >= 40)),)
    dataset = make_dataset(groups=groups, order=order, splits=given if options["kind"] == "given" else ())
    protocol = CrossValidationConfig(**options).resolve_kind(dataset)
    for outer in make_splits(dataset, protocol):
        for split in (outer, *make_inner_splits(dataset, outer, protocol)):
            assert order[split.train].max() < order[split.test].min()
            assert not set(groups[split.train]) & set(groups[split.test])


@pytest.mark.parametrize("kind", ["auto", "time", "cv", "grouped", "peers"])
@pytest.mark.parametrize("train_share", [None, 0.8])
def test_make_splits_with_groups_spanning_all_periods_raises(make_dataset, kind, train_share):
    dataset = make_dataset(groups=np.arange(200) % 10, order=np.arange(200))
    with pytest.raises(UserError, match=r"both dataset\.group and dataset\.time"):
        make_splits(dataset, CrossValidationConfig(kind, train_share=train_share))


@pytest.mark.parametrize(
    ("groups", "message"), [(np.arange(200) % 10, "50 of 50 test rows"), (np.arange(200) // 10, "later than")]
)
def test_given_split_contradicting_groups_or_time_raises(make_dataset, groups, message):
    given = Split(0, 0, np.arange(150), np.arange(150, 200))
    with pytest.raises(UserError, match=message):
        make_splits(
            make_dataset(groups=groups, order=-np.arange(200), splits=(given,)),
            CrossValidationConfig("given"),
        )


@pytest.mark.parametrize(("task", "splitter"), [("regression", KFold), ("classification", StratifiedKFold)])
@pytest.mark.parametrize(("row_count", "fold_count"), [(100, 3), (101, 1)])
def test_make_splits_with_single_fold_above_keeps_first_sklearn_fold(
    make_dataset, task, splitter, row_count, fold_count
):
    dataset = make_dataset(task, row_count)
    splits = make_splits(dataset, CrossValidationConfig("peers", folds=3, single_fold_above=100))
    expected = splitter(3, shuffle=True, random_state=0).split(dataset.X, dataset.y)
    assert list_test_indices(splits) == [test.tolist() for _, test in expected][:fold_count]


def test_time_splits_with_groups_in_row_order_keep_groups_apart(make_dataset):
    dataset, protocol = make_dataset(groups=np.arange(200) // 7), CrossValidationConfig("time", folds=3)
    outer = make_splits(dataset, protocol)
    assert outer[0].test.tolist() == list(range(56, 100))
    for split in [*outer, *make_inner_splits(dataset, outer[-1], protocol)]:
        assert split.train.max() < split.test.min()
        assert set(dataset.groups[split.train]).isdisjoint(dataset.groups[split.test])


def test_time_splits_with_no_new_group_in_row_order_raise(make_dataset):
    with pytest.raises(UserError, match="protocol=time cannot keep groups apart"):
        make_splits(make_dataset(groups=np.arange(200) % 7), CrossValidationConfig("time"))
