"""Each variant of a table loads like the reference CSV, or raises an error that names a setting."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest

from leaffit.errors import UserError

FRAME = pd.DataFrame(
    {
        "area": [1234.5 + 10.25 * row for row in range(12)],
        "rooms": [np.nan, *range(1, 12)],
        "town": ["Москва", "Bay, north", None] * 4,
        "price": [0.5 + row for row in range(12)],
    }
)
REFERENCE_CSV = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, *ROWS = REFERENCE_CSV.splitlines()


def to_csv(**options):
    return FRAME.to_csv(index=False, lineterminator="\n", **options)


def join_lines(*rows):
    return "\n".join(rows) + "\n"


def write_to_bytes(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def to_csv_with_thousands(thousands, decimal):
    separators = str.maketrans({",": thousands, ".": decimal})
    return to_csv(sep=";", float_format=lambda value: f"{value:,.2f}".translate(separators))


VARIANTS = {
    "semicolons.csv": to_csv(sep=";"),
    "tabs.tsv": to_csv(sep="\t"),
    "pipes.txt": to_csv(sep="|"),
    "decimal commas.csv": to_csv(sep=";", decimal=","),
    "quoted decimal commas.csv": to_csv(decimal=","),
    "thousands commas.csv": to_csv_with_thousands(",", "."),
    "thousands points.csv": to_csv_with_thousands(".", ","),
    "thousands spaces.csv": to_csv_with_thousands("\xa0", ","),
    "all quoted.csv": to_csv(quoting=1),
    "byte-order mark.csv": "\ufeff" + REFERENCE_CSV,
    "crlf.csv": REFERENCE_CSV.replace("\n", "\r\n"),
    "mixed line ends.csv": REFERENCE_CSV.replace("\n", "\r\n", 3),
    "title.csv": join_lines("Price list, spring", "", HEADER, *ROWS),
    "padded title.csv": join_lines("price,,,", ",,,", HEADER, *ROWS),
    "empty rows.csv": join_lines(HEADER, *ROWS[:3], "", "  ", ",,,", *ROWS[3:], ""),
    "trailing separator.csv": REFERENCE_CSV.replace("\n", ",\n"),
    "total.csv": join_lines(HEADER, *ROWS, "15490.5,66,Total,72"),
    "padded names.csv": join_lines(" AREA , Rooms,Town ,PRICE ", *ROWS),
    "row index.csv": FRAME.to_csv(),
    "repeating row index.csv": FRAME.set_axis([0, 1, 2] * 4).to_csv(),
    "no last line end.csv": REFERENCE_CSV.rstrip(),
    "spaces before quotes.csv": to_csv(quoting=1).replace('","', '", "'),
    "comments.csv": "# a comment, one of many\n" * 40 + REFERENCE_CSV,
    "footer.csv": join_lines(HEADER, *ROWS, "1290.9,6,Average,6", "", "Source: a survey", "(12 rows),,,"),
    **{
        f"missing {n}.csv": to_csv(na_rep=word)
        for n, word in enumerate(["NA", "n/a", "NaN", "NULL", "?", "#N/A"])
    },
    "Данные 'мои'/цены [1].CSV": REFERENCE_CSV,
    "packed.csv.gz": gzip.compress(REFERENCE_CSV.encode()),
    "table.parquet": write_to_bytes(FRAME.set_axis([7, *range(11)]).to_parquet),
    "table.xlsx": write_to_bytes(lambda file: FRAME.to_excel(file, index=False, startrow=2, startcol=1)),
}


@pytest.mark.parametrize("file_name", VARIANTS)
def test_load_variant_matches_reference(file_name, load_file_content):
    variant = load_file_content(VARIANTS[file_name], file_name, target="price")
    assert variant.fingerprint == load_file_content(REFERENCE_CSV, target="price").fingerprint


def test_load_reference_csv_matches_frame(load_file_content):
    dataset = load_file_content(REFERENCE_CSV)
    pd.testing.assert_frame_equal(dataset.X, FRAME.drop(columns="price").astype({"town": "category"}))
    assert (dataset.name, dataset.task, dataset.y.tolist()) == (
        "table",
        "regression",
        FRAME["price"].tolist(),
    )


@pytest.mark.parametrize("separator", ";\t")
@pytest.mark.parametrize("n_columns", [2, 5])
@pytest.mark.parametrize("title", ["", "A title\n\n"])
def test_csv_decimal_comma_in_every_cell_parses_exactly(separator, n_columns, title, load_file_content):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, n_columns))).add_prefix("x")
    dataset = load_file_content(title + frame.to_csv(sep=separator, decimal=",", index=False))
    np.testing.assert_array_equal(np.column_stack([dataset.X, dataset.y]), frame)


def test_load_path_with_wildcards_is_literal(load_file_content):
    load_file_content(REFERENCE_CSV, "a1.csv")
    assert len(load_file_content(join_lines(HEADER, *ROWS[:4]), "a[1].csv").y) == 4


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16"])
def test_csv_non_utf8_requires_encoding(encoding, load_file_content):
    with pytest.raises(UserError, match=r"dataset\.encoding"):
        load_file_content(REFERENCE_CSV.encode(encoding))
    assert (
        load_file_content(REFERENCE_CSV.encode(encoding), encoding=encoding).fingerprint
        == load_file_content(REFERENCE_CSV).fingerprint
    )


def test_csv_without_header_requires_header_false(load_file_content):
    with pytest.raises(UserError, match=r"dataset\.header=false"):
        load_file_content(join_lines(*ROWS))
    assert (
        load_file_content(join_lines(*ROWS), header=False).fingerprint
        == load_file_content(REFERENCE_CSV).fingerprint
    )


@pytest.mark.parametrize("n_before", [3, 12, 6000])
@pytest.mark.parametrize("row", ["1,2,a,3,4", '1,2,"a,3'])
def test_csv_malformed_row_raises(n_before, row, load_file_content):
    rows = (ROWS * 500)[:n_before]
    with pytest.raises(UserError, match=r"more cells|unclosed quote"):
        load_file_content(join_lines(HEADER, *rows, row, "1,2,a,3"), target="price")


def test_csv_skipped_and_short_rows_are_noted(load_file_content):
    dataset = load_file_content(
        join_lines("Price list", HEADER, *ROWS, "1.5,2", "15492,68,Total,72"), target="price"
    )
    notes = " ".join(dataset.notes)
    for expected in ("'Price list'", "Total", "1 row ended early", "1 row without a target"):
        assert expected in notes


def test_csv_multiline_quoted_values_round_trip(load_file_content):
    texts = [f'Line {row}; one, two; "three"\n' * 40 + "end" for row in range(200)]
    dataset = load_file_content(pd.DataFrame({"body": texts, "topic": ["a", "b"] * 100}).to_csv(index=False))
    assert dataset.X.tolist() == texts


def test_workbook_sheet_setting_selects_sheet(load_file_content):
    def write(file):
        with pd.ExcelWriter(file) as workbook:
            FRAME[:5].to_excel(workbook, sheet_name="old", index=False)
            FRAME.to_excel(workbook, sheet_name="2024", index=False)

    assert "dataset.sheet" in load_file_content(write_to_bytes(write), "a.xlsx").notes[0]
    assert len(load_file_content(write_to_bytes(write), "a.xlsx", sheet=2024).y) == 12
    with pytest.raises(UserError, match="'old', '2024'"):
        load_file_content(write_to_bytes(write), "a.xlsx", sheet="new")


@pytest.mark.parametrize(
    ("file_name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", HEADER, "no data rows"),
        ("a.csv.gz", gzip.compress(REFERENCE_CSV.encode())[:-20], "decompress"),
        ("a.parquet", REFERENCE_CSV, "Parquet"),
        ("a.xlsx", REFERENCE_CSV, "workbook"),
        ("a.arff", REFERENCE_CSV, "no @data"),
        ("a.zip", "PK", "decompress"),
        ("a.tar", "x", "unpack"),
        ("a.xls", REFERENCE_CSV, "workbook"),
        ("a.jsonl", REFERENCE_CSV, "JSON Lines"),
        ("a.libsvm", REFERENCE_CSV, "LIBSVM"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 15 else "",
)
def test_load_invalid_file_error_names_file(file_name, content, message, load_file_content):
    with pytest.raises(UserError, match=message) as error:
        load_file_content(content, file_name)
    assert file_name in str(error.value)
    assert "\n" not in str(error.value)


def test_load_missing_path_raises(load_dataset_config, tmp_path):
    for path in (None, tmp_path / "absent.csv", tmp_path):
        with pytest.raises(UserError, match=r"dataset\.path"):
            load_dataset_config("file", path=path)


@pytest.mark.parametrize(
    "texts", [['"Hi" he said', "b", "c", "d"], ["a", '"opens', "c", 'closes"'], ['"a', *"bcd"]]
)
def test_tsv_literal_quotes_require_quotes_false(texts, load_file_content):
    content = join_lines("text\ty", *(f"{text}\t{row}.5" for row, text in enumerate(texts)))
    with pytest.raises(UserError, match=r"dataset\.quotes=false"):
        load_file_content(content, "a.tsv", text="text")
    assert load_file_content(content, "a.tsv", text="text", quotes=False).X.tolist() == texts


def test_tsv_with_commas_splits_at_tabs(load_file_content):
    assert load_file_content("y\ttext\n1.5\ta, b, c\n2.5\td, e, f\n", "a.tsv", text="text").y.tolist() == [
        1.5,
        2.5,
    ]


@pytest.mark.parametrize(
    ("content", "settings", "setting"),
    [
        ("a,y\n1,2\n".encode("utf-16-le"), {}, "encoding"),
        ("a,y\n", {"encoding": "klingon"}, "encoding"),
        ("a,y\n", {"delimiter": 5}, "delimiter"),
        ("a,y\n", {"skip": -1}, "skip"),
    ],
)
def test_load_invalid_setting_error_names_setting(content, settings, setting, load_file_content):
    with pytest.raises(UserError, match=rf"dataset\.{setting}"):
        load_file_content(content, **settings)


def test_csv_two_unclosed_quotes_raises(load_file_content):
    with pytest.raises(UserError, match="quote in line 3"):
        load_file_content(join_lines("a,y,text", "1,2.5,a", '2,3.5,"b', "3,4.5,c", '4,5.5,"d', "5,6.5,e"))


def test_csv_backslash_escaped_quotes_are_unescaped(load_file_content):
    dataset = load_file_content("text,y\n" + '"a \\"b, c\\"",1.5\nd,2.5\n', text="text")
    assert dataset.X.tolist() == ['a "b, c"', "d"]


def test_csv_ragged_rows_keep_order(load_file_content):
    rows = ["0.5,a,1", '1.5,"b\nb"', "", "2.5,c,3,,", "3.5", "4.5,e,5", "5.5,f", "6.5,g,7"]
    dataset = load_file_content(join_lines("y,c,x", *rows), target="y")
    assert dataset.y.tolist() == [0.5 + row for row in range(7)]
    np.testing.assert_array_equal(dataset.X["x"], [1, np.nan, 3, np.nan, 5, np.nan, 7])


@pytest.mark.parametrize("rows", [["39,a,no", "50,b,yes"], ["x,s,p", "b,s,e", "x,y,e", "b,y,p"]])
def test_header_of_integers_or_categories_raises(rows, load_file_content):
    with pytest.raises(UserError, match=r"dataset\.header=false"):
        load_file_content(join_lines(*rows))


def test_header_of_years_or_with_explicit_skip_is_accepted(load_file_content):
    assert list(load_file_content("town,2023,2024\na,1,2.5\nb,3,4.5\n").X) == ["town", "2023"]
    assert list(load_file_content("0,1,2\n5,6,7.5\n8,9,1.5\n", skip=0).X) == ["0", "1"]


def test_header_repeated_in_body_raises(load_file_content):
    with pytest.raises(UserError, match=r"row 3 .* repeats the header"):
        load_file_content("c,y\na,yes\nb,no\n" * 2, target="y")


def test_footer_unlabelled_text_in_two_columns_is_data(load_file_content):
    assert len(load_file_content("text,y\nfirst,a|b\nsecond,\n", text="text", label_separator="|").y) == 2


@pytest.mark.parametrize("file_name", ["a.xlsx", "a.parquet"])
def test_load_named_pandas_index_becomes_first_columns(file_name, load_file_content):
    frame = FRAME.assign(town=["a"] * 6 + ["b"] * 6).set_index(["town", "area"])
    # In a workbook, pandas merges the cells of each town.
    content = write_to_bytes(frame.to_excel if file_name == "a.xlsx" else frame.to_parquet)
    assert load_file_content(content, file_name).fingerprint == load_file_content(frame.to_csv()).fingerprint


def test_workbook_decimal_comma_text_leaves_numbers_unchanged(load_file_content):
    frame = pd.DataFrame({"x": [1.234, 2.345, 3.456], "note": ["1,5", "a", "b"], "y": [1, 2, 3]})
    dataset = load_file_content(write_to_bytes(lambda file: frame.to_excel(file, index=False)), "a.xlsx")
    assert dataset.X["x"].tolist() == [1.234, 2.345, 3.456]
