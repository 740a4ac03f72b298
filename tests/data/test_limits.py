"""Files that are too deep, too large once unpacked, or ambiguous."""

import gzip
import json
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from beliefprobe.core.errors import InputError
from beliefprobe.data.files import read_file

COLUMNS = {"prompt": "q", "response": "a", "correct": "ok"}
ROW = '{"q": "Q, [\\"", "a": "A", "ok": 1}'
MEGABYTE = 2**20


def nested(depth):
    return "[" * depth + "]" * depth


@pytest.mark.parametrize("depth", [2000, 500])
@pytest.mark.parametrize(
    ("name", "content", "columns", "place"),
    [
        ("a.jsonl", ROW + '\n{"q": "Q", "x": DEEP}', COLUMNS, "line 2"),
        ("a.json", f'[{ROW}, {ROW}, {{"x": DEEP}}]', COLUMNS, "record 3"),
        ("a.csv", "chat,ok\nDEEP,1\n", {"messages": "chat", "correct": "ok"}, "row 2"),
        ("a.csv", "q,a,ok\nDEEP,A,1\n", COLUMNS | {"prompt": "q.0"}, "row 2"),
    ],
    ids=["lines", "array", "chat cell", "part of a cell"],
)
def test_deep_nesting_is_refused_with_its_row(load, write, depth, name, content, columns, place):
    path = write(content.replace("DEEP", nested(depth)), name)
    with pytest.raises(InputError, match=f"{name}, {place}.*more than 100 deep"):
        load(path=path, columns=columns)


def test_a_response_of_brackets_is_only_text(load, write):
    path = write(f"q,a,ok\nQ,{nested(2000)},0\n", "a.csv")
    assert list(load(path=path, columns=COLUMNS).response) == [nested(2000)]


def test_a_number_too_long_for_python_is_refused_with_its_line(load, write):
    with pytest.raises(InputError, match="line 2: a number has too many digits"):
        load(path=write(f'{ROW}\n{{"a": {"9" * 5000}}}'), columns=COLUMNS)


@pytest.mark.parametrize("cell", ['"note": "\\ud83d"', '"\\ud83d": 1', '"note": [["\\udc00"]]'])
def test_half_a_character_cannot_be_written_out(write, cell):
    _, record = read_file(write(f"{ROW}\n{{{cell}}}"), ["q"])
    with pytest.raises(InputError, match=r"rows\.jsonl, line 2: .*half of a character"):
        record.written()


def test_half_a_character_in_bytes_is_refused_with_its_row(load, write, tmp_path):
    half = "\ud83d".encode(errors="surrogatepass")
    with pytest.raises(InputError, match=r"a\.csv, line 3, is not utf-8"):
        load(path=write(b"q,a,ok\nQ,A,1\nQ," + half + b",1\n", "a.csv"), columns=COLUMNS)
    answers = pa.array([b"A", half]).view(pa.string())
    pq.write_table(pa.table({"q": ["Q", "R"], "a": answers, "ok": [1, 0]}), tmp_path / "a.parquet")
    with pytest.raises(InputError, match=r"a\.parquet, row 2: 'a' cannot be read"):
        load(path=tmp_path / "a.parquet", columns=COLUMNS)


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "xlsx"])
def test_columns_with_one_name_are_kept_and_cannot_be_read(tmp_path, kind):
    names, cells, path = ["note", "q", "note"], ["x", "Q", "y"], tmp_path / f"a.{kind}"
    if kind == "parquet":
        pq.write_table(pa.table([[cell] for cell in cells], names), path)
    elif kind == "xlsx":
        book = openpyxl.Workbook()
        book.active.append(names)
        book.active.append(cells)
        book.save(path)
    else:
        texts = {"csv": "note,q,note\nx,Q,y\n", "jsonl": '{"note": "x", "q": "Q", "note": "y"}'}
        path.write_text(texts[kind])
    [record] = read_file(path, ["q"])
    assert record.written() == list(zip(names, cells, strict=True))
    assert record.text("q") == "Q"
    for name in ("note", "Note"):
        with pytest.raises(InputError, match="two columns are named 'note'"):
            record.text(name)


def test_a_cell_is_written_out_as_it_came(write):
    [record] = read_file(write('q ,,\r\n"a\r\nb",x\r\n', "a.csv"), ["q"])
    assert record.written() == [("q ", "a\r\nb"), ("", "x"), ("", "")]
    assert record.text("q") == "a\nb"


@pytest.mark.parametrize(
    ("filling", "limit"), [(b"a", "32 MB"), (b"\n", "cells"), (b"a,b,1\n", "cells")]
)
def test_a_gzip_that_blows_up_is_refused(load, write, filling, limit):
    packed = gzip.compress(b"q,a,ok\n") + 90 * gzip.compress(filling * (MEGABYTE // len(filling)))
    with pytest.raises(InputError, match=rf"a\.csv\.gz unpacks to more than .*{limit}"):
        load(path=write(packed, "a.csv.gz"), columns=COLUMNS)


def test_rows_that_all_repeat_a_long_passage_are_read(write, tmp_path):
    passage = " ".join(str(number**3) for number in range(2000))
    rows = [{"q": f"Question {number}", "context": passage} for number in range(1800)]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    lines = "".join(json.dumps(row) + "\n" for row in rows).encode()
    assert len(lines) > 32 * MEGABYTE
    for path in (write(gzip.compress(lines, 6), "a.jsonl.gz"), tmp_path / "a.parquet"):
        assert [record.cells for record in read_file(path, ["q"])] == rows


def test_a_text_longer_than_any_context_is_refused(load, write):
    path = write([{"q": "Q", "a": "a" * 10_000_001, "ok": 1}])
    with pytest.raises(InputError, match="line 1: 'a' has 10,000,001 characters"):
        load(path=path, columns=COLUMNS)


def test_short_rows_under_a_very_wide_header_are_refused(write):
    header = ",".join(f"c{number}" for number in range(2000))
    with pytest.raises(InputError, match="more than 1,000,000 cells"):
        read_file(write(header + "\na,b" * 2000, "a.csv"), ["c0"])


@pytest.mark.parametrize("shape", ["repeats", "repeats in a list", "rows"])
def test_a_parquet_file_that_blows_up_is_refused(tmp_path, shape):
    repeats = pa.DictionaryArray.from_arrays([0] * 4000, ["a" * MEGABYTE])
    column = {
        "repeats": repeats,
        "repeats in a list": pa.ListArray.from_arrays([0, 4000], repeats),
        "rows": pa.nulls(5_000_000, pa.int8()),
    }[shape]
    pq.write_table(pa.table({"q": column}), tmp_path / "a.parquet", store_schema=False)
    with pytest.raises(InputError, match=r"a\.parquet unpacks to more than"):
        read_file(tmp_path / "a.parquet", ["q"])


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY", None])
def test_parquet_is_read_in_any_encoding_and_nesting(tmp_path, encoding):
    rows = [{"q": "Q", "chat": [{"role": "user", "parts": ["a", None]}], "tags": {"k": "v"}}] * 3
    table = pa.Table.from_pylist(rows).drop_columns("tags")
    tags = pa.array([[("k", "v")]] * 3, pa.map_(pa.string(), pa.string()))
    options = {"use_dictionary": False, "column_encoding": encoding} if encoding else {}
    pq.write_table(table.append_column("tags", tags), tmp_path / "a.parquet", 2, **options)
    assert [record.cells for record in read_file(tmp_path / "a.parquet", ["q"])] == rows


@pytest.mark.parametrize("shape", ["far cell", "shared text", "padding"])
def test_a_workbook_that_blows_up_is_refused(tmp_path, shape):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    book.active["XFD1048576" if shape == "far cell" else "A1"] = 1
    book.save(tmp_path / "plain.xlsx")
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as plain:
        members = {name: plain.read(name).decode() for name in plain.namelist()}
    filling = {"shared text": '<row><c t="s"><v>0</v></c></row>' * 4000, "padding": " " * 2**25}
    sheet = "xl/worksheets/sheet1.xml"
    members[sheet] = members[sheet].replace("</sheetData>", filling.get(shape, "") + "</sheetData>")
    members["xl/sharedStrings.xml"] = f"<sst><si><t>{'a' * MEGABYTE}</t></si></sst>"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with pytest.raises(InputError, match=r"a\.xlsx unpacks to more than"):
        read_file(path, ["q"])
