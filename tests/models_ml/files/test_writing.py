import csv
import io
import zipfile

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from models_ml.errors import InputError
from models_ml.files.tables import read_table
from models_ml.files.writing import WRITERS, stream_table, write_table

characters = st.characters(exclude_categories=["Cs"], exclude_characters="\0") | st.sampled_from("'\"=@-+,;|\t\r\n ")
cells = st.text(characters, max_size=12) | st.sampled_from(["007", "NA", "null", "1231188975727075329", "-1", "'=1"])


@pytest.mark.parametrize("format", [*WRITERS, "csv.gz"])
@given(rows=st.lists(st.tuples(cells, cells), min_size=1, max_size=6))
@example(rows=[("=1+1", "'@you"), (" lead", "trail "), ("\r", "a\u2028b\ufeff"), ("_x0041_", "'tis"), ("<r>a</r>", "")])
def test_what_is_written_reads_back_unchanged(tmp_path_factory, format, rows):
    frame = pd.DataFrame([(f"n{number}", *row) for number, row in enumerate(rows)], columns=["item", "text", "note"])
    path = tmp_path_factory.getbasetemp() / f"round.{format}"
    write_table([frame[:1], frame[1:]], path)
    assert read_table(path, ["item", "text"]).to_numpy().tolist() == frame.to_numpy().tolist()


def test_no_csv_cell_starts_a_formula_but_numbers_stay_numbers():
    frame = pd.DataFrame({"=name": ["=1+1", "@you", "-2+3", "\t=1", "-1.5"], "n": [-1.5, 2, None, 4, 5]})
    rows = list(csv.reader(io.StringIO(b"".join(stream_table([frame], "csv")).decode())))
    assert rows == [["'=name", "n"], ["'=1+1", "-1.5"], ["'@you", "2"], ["'-2+3", ""], ["'\t=1", "4"], ["-1.5", "5"]]


def test_a_workbook_holds_formula_like_text_as_text(tmp_path):
    write_table(pd.DataFrame({"text": ["=1+1", "{=1+1}"]}), tmp_path / "out.xlsx")
    sheet = zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"=1+1" in sheet and b"<f" not in sheet


def test_another_writers_apostrophes_are_kept(tmp_path):
    (tmp_path / "in.csv").write_text("item,text\n1,'@you said'\n2,@me\n")
    assert read_table(tmp_path / "in.csv")["text"].tolist() == ["'@you said'", "@me"]


def test_times_are_written_in_utc():
    times = pd.to_datetime(["2021-03-14 10:30", None]).tz_localize("Europe/Paris")
    assert (
        b"".join(stream_table([pd.DataFrame({"n": [1, 2], "t": times})], "csv")) == b"n,t\n1,2021-03-14T09:30:00Z\n2,\n"
    )


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    (tmp_path / "out.xlsx").write_text("earlier")
    with pytest.raises(InputError, match="Row 2 has more text"):
        write_table(pd.DataFrame({"text": ["x" * 40_000]}), tmp_path / "out.xlsx")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.xlsx", "earlier")]
