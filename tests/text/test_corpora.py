import io
import tarfile

import numpy as np
import pytest

from leaffit.data import reuters
from leaffit.data.toy_news import load_toy_news
from leaffit.errors import UserError


def format_document(split, labels, text, flag="YES"):
    tags = "".join(f"<D>{label}</D>" for label in labels)
    return f'<REUTERS TOPICS="{flag}" LEWISSPLIT="{split}">\n<TOPICS>{tags}</TOPICS>\n{text}</REUTERS>\n'


DOCUMENTS = [
    format_document(
        "TRAIN", ["oil", "tin"], "<TEXT>&#2;<TITLE>A &lt;B></TITLE><BODY>caf\xe9  up&#3;</BODY></TEXT>"
    ),
    format_document("TRAIN", [], "<TEXT><TITLE>NO TOPIC</TITLE></TEXT>"),
    format_document("TRAIN", ["oil"], '<TEXT TYPE="BRIEF"><TITLE>FLASH</TITLE>Blah blah blah.</TEXT>'),
    format_document("TRAIN", ["oil"], "<TEXT><TITLE>UNUSED</TITLE></TEXT>", flag="NO"),
    format_document("TEST", ["oil"], '<TEXT TYPE="UNPROC">caf\xe9 up</TEXT>'),
]


@pytest.fixture
def archive(tmp_path, monkeypatch):
    path = tmp_path / reuters.ARCHIVE_PATH
    path.parent.mkdir()
    content = "".join(DOCUMENTS).encode("latin-1")
    member = tarfile.TarInfo("../reut2-000.sgm")
    member.size = len(content)
    with tarfile.open(path, "w:gz") as file:
        file.addfile(member, io.BytesIO(content))
    monkeypatch.setenv("LEAFFIT_DATA", str(tmp_path))
    return path


def test_load_reuters_small_archive_is_read_without_extraction(archive, tmp_path, monkeypatch):
    monkeypatch.setattr(reuters, "EXPECTED_DOCUMENT_COUNTS", (5, 3, 1))
    data = reuters.load_reuters("small")
    assert data.X.tolist() == ["A <B>\ncafé  up", "FLASH\n", "\ncafé up"]
    assert data.labels == ("oil",)
    assert data.groups.tolist() == [0, 1, 0]
    assert (data.splits[0].train.tolist(), data.splits[0].test.tolist()) == ([0, 1], [2])
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [archive]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content,
        lambda content: content[: len(content) // 2],
        lambda content: b"",
        lambda content: content[:30] + bytes(99),
    ],
    ids=["too few documents", "cut short", "empty", "overwritten"],
)
def test_load_reuters_damaged_archive_raises_with_file_name(archive, damage):
    archive.write_bytes(damage(archive.read_bytes()))
    with pytest.raises(UserError, match=r"reuters21578\.tar\.gz is damaged") as error_info:
        reuters.load_reuters("damaged")
    assert "\n" not in str(error_info.value)


def test_load_reuters_real_archive_matches_modapte_counts(real_data, monkeypatch):
    if not (real_data / reuters.ARCHIVE_PATH).is_file():
        pytest.skip("needs the Reuters archive under LEAFFIT_DATA")
    monkeypatch.setenv("LEAFFIT_DATA", str(real_data))
    data = reuters.load_reuters("reuters90")
    train, test = data.splits[0].train, data.splits[0].test
    assert (len(train), len(test), len(data.labels)) == (7770, 3019, 90)
    earn = data.y[:, data.labels.index("earn")]
    assert (earn[train].sum(), earn[test].sum()) == (2877, 1087)
    top = "acq corn crude earn grain interest money-fx ship trade wheat"
    assert " ".join(reuters.load_reuters("reuters10", top=10).labels) == top


def test_load_toy_news_same_seed_gives_same_fingerprint():
    data = load_toy_news()
    assert data.fingerprint == load_toy_news().fingerprint != load_toy_news(seed=1).fingerprint
    assert np.unique(data.y.sum(axis=1)).tolist() == [0, 1, 2]
    assert "generated" in data.notes[0]
