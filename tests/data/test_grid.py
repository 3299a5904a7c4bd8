"""Title and footer detection skips only rows that cannot be data."""

import pytest

from leaffit.errors import UserError

# The column sums are 60 and 12, and the means are 15 and 3.
GRADES = "grade,load,wear\nGood,10,1.5\nPoor,12,2.5\nFair,18,3.5\nGood,20,4.5\n"
TARGETS = [1.5, 2.5, 3.5, 4.5]


def test_footer_average_category_with_other_values_is_data(load_file_content):
    assert load_file_content(GRADES + "Average,11,9.5\n").y.tolist() == [*TARGETS, 9.5]


@pytest.mark.parametrize(
    "footer", ["Total,60,12\n", "Average,15,3.0\n", "Total,60,12\nMean,15,3\n", "Sum,,12\nSource: a survey\n"]
)
def test_footer_matching_aggregates_is_skipped(footer, load_file_content):
    dataset = load_file_content(GRADES + footer)
    assert dataset.y.tolist() == TARGETS
    assert "below the table" in dataset.notes[0]


@pytest.mark.parametrize("footer", ["Total,7,9.5\n", "Average,15,9.5\n", "Average,,3\n"])
def test_footer_ambiguous_summary_requires_skip_footer(footer, load_file_content):
    with pytest.raises(UserError, match=r"dataset\.skip_footer=1 .*dataset\.skip_footer=0"):
        load_file_content(GRADES + footer)
    assert load_file_content(GRADES + footer, skip_footer=1).y.tolist() == TARGETS
    assert len(load_file_content(GRADES + footer, skip_footer=0).y) == 5


def test_footer_single_value_of_known_class_is_data(load_file_content):
    assert len(load_file_content(GRADES + "Poor,,\n", target="grade").y) == 5


def test_footer_unlabelled_text_requires_skip_footer(load_file_content):
    content, settings = "text,url,y\nfirst,u,a|b\nsecond,,\n", {"text": "text", "label_separator": "|"}
    with pytest.raises(UserError, match=r"dataset\.skip_footer=0"):
        load_file_content(content, **settings)
    assert load_file_content(content, skip_footer=0, **settings).X.tolist() == ["first", "second"]


def test_title_sparse_first_row_without_header_requires_skip(load_file_content):
    content = ",,,0.5\n1,2,3,1.5\n4,5,6,2.5\n"
    with pytest.raises(UserError, match=r"dataset\.skip=0"):
        load_file_content(content, header=False)
    assert load_file_content(content, header=False, skip=0).y.tolist() == [0.5, 1.5, 2.5]


def test_title_target_name_in_data_row_raises(load_file_content):
    with pytest.raises(UserError, match=r"dataset\.skip=0"):
        load_file_content(GRADES, target="Poor")


@pytest.mark.parametrize(
    "content", ["ham,see you\nspam,win now\nham,call me\n", "ann,1990,a\nbob,1985,b\neve,2001,c\n"]
)
def test_header_resembling_rows_below_raises(content, load_file_content):
    with pytest.raises(UserError, match=r"dataset\.header=false"):
        load_file_content(content)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("header", "no"),
        ("header", 0),
        ("header", None),
        ("quotes", "no"),
        ("skip", True),
        ("skip", 1.5),
        ("skip_footer", -1),
        ("sheet", ["a"]),
        ("encoding", None),
        ("delimiter", False),
    ],
)
def test_load_setting_of_wrong_type_raises(setting, value, load_file_content):
    with pytest.raises(UserError, match=rf"dataset\.{setting} must be"):
        load_file_content(GRADES, **{setting: value})


TREES = ["tree,height,girth", *["oak,10.5,1", "elm,12.5,2"] * 6]


def insert_line(lines, line):
    return "\n".join([*lines[:5], line, *lines[5:], ""])


@pytest.mark.parametrize("target", ["tree", "girth"])
@pytest.mark.parametrize(
    "comment", ["# batch two", "#batch", "// batch two", "% note", "# a, b", "# a, b, c, d", "# padded,,"]
)
def test_comment_between_rows_is_skipped_with_note(comment, target, load_file_content):
    dataset = load_file_content(insert_line(TREES, comment), target=target)
    assert dataset.fingerprint == load_file_content(insert_line(TREES, ""), target=target).fingerprint
    assert "1 row of comments" in dataset.notes[0]


@pytest.mark.parametrize("line", ["Second batch", "# wet, 3, 4", "#oak,9.5,1"])
def test_comment_that_would_be_class_requires_nominal(line, load_file_content):
    with pytest.raises(UserError, match=r"may be a comment.*dataset\.nominal"):
        load_file_content(insert_line(TREES, line), target="tree")
    assert len(load_file_content(insert_line(TREES, line), target="tree", nominal="tree").labels) == 3


def test_comment_marker_in_data_values_is_kept(load_file_content):
    lines = ["color,height,girth", *["#FF0000,10.5,1", "#00FF00,12.5,2"] * 6, "#FF0000", "#00FF00,9.5,1"]
    dataset = load_file_content(insert_line(lines, "# batch two"), target="color")
    assert (dataset.labels, len(dataset.y)) == (("#00FF00", "#FF0000"), 14)
