import gzip
import json

import openpyxl
import pandas as pd
import pytest

from beliefprobe.core.errors import InputError

COLUMNS = {"prompt": "question", "response": "answer", "correct": "is_true"}
HEADER = ["question", "answer", "is_true"]
CELLS = [["Sodium, in short?", "NA", 0], ["Bond's\nnumber?", "007", 1], ["Café?", "None", None]]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in CELLS]
CSV = 'question,answer,is_true\n"Sodium, in short?",NA,0\n"Bond\'s\nnumber?",007,1\nCafé?,None,\n'
SEMICOLONS = (
    CSV.replace(",", ";")
    .replace("Sodium;", "Sodium,")
    .replace('"Sodium, in short?"', "Sodium, in short?")
)
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)

FILES = {
    "clean.csv": CSV,
    "windows.CSV": "\ufeff" + CSV.replace("\n", "\r\n"),
    "semicolons.csv": SEMICOLONS,
    "tabs.tsv": SEMICOLONS.replace(";", "\t"),
    "padded.csv": SEMICOLONS.replace(";", "; "),
    "titled.csv": "Review, March\n\n" + CSV + ",,\n\n",
    "shouted.csv": CSV.replace("question,answer,is_true", "QUESTION,Answer ,Is True"),
    "words.csv": CSV.replace("NA,0", "NA,No.").replace("007,1", "007, TRUE"),
    "joined.csv": CSV.replace("Café", "question,answer,is_true\nCafé"),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "lines.jsonl": LINES,
    "lines.json": "\n" + LINES,
    "sparse.jsonl": LINES.replace(', "is_true": null', ""),
    "packed.jsonl.gz": gzip.compress(LINES.encode()),
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "keyed.json": json.dumps(dict(enumerate(RECORDS))),
    "pandas.json": pd.DataFrame(RECORDS).to_json(),
    "table.parquet": pd.DataFrame(RECORDS).to_parquet(),
    "bytes.parquet": pd.DataFrame(RECORDS).assign(answer=[b"NA", b"007", b"None"]).to_parquet(),
}


def cells(rows):
    labels = [None if pd.isna(label) else label for label in rows.label]
    return [list(row) for row in zip(rows.prompt, rows.response, labels, strict=True)]


@pytest.fixture
def workbook(tmp_path):
    def save(merge=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
            if merge:
                sheet.merge_cells(merge)
        book.save(tmp_path / "log.xlsx")
        return tmp_path / "log.xlsx"

    return save


@pytest.mark.parametrize("name", FILES)
def test_every_way_of_saving_a_table_gives_the_same_rows(load, write, name):
    rows = load(path=write(FILES[name], name), columns=COLUMNS)
    assert cells(rows) == CELLS
    assert list(rows.id) == ["1", "2", "3"]


def test_origins_are_where_an_editor_shows_the_row(load, write):
    def places(name):
        rows = load(path=write(FILES[name], name), columns=COLUMNS)
        return [origin.split(f"{name}, ")[1] for origin in rows.origin]

    assert places("titled.csv") == ["row 4", "row 5", "row 6 (line 7)"]
    assert places("lines.json") == ["line 2", "line 3", "line 4"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CSV.replace("question", "questions"), "no column 'question'.*mean 'questions'"),
        ("a.csv", CSV + "One, two?,3,1\n", "row 5 .*4 cells under a header of 3"),
        ("a.csv", CSV + '"Open,3,1\nNext,4,1\n', "line 6: a quotation mark"),
        ("a.csv", CSV + "Exported on Monday\n", "row 5 .*one cell"),
        ("a.csv", CSV + ",3,1\n", "row 5 .*prompt 'question' is empty"),
        ("a.csv", CSV + "Why?,3,maybe\n", "row 5 .*unknown label 'maybe'"),
        ("a.csv", "question,answer,answer,is_true\na,b,c,1\n", "two columns are named 'answer'"),
        ("a.csv", "question,Answer,ANSWER,is_true\na,b,c,1\n", "could be 'Answer' or 'ANSWER'"),
        ("a.csv", CSV.encode("cp1252"), "not utf-8 text.*`encoding`"),
        ("a.csv", "", "no rows"),
        ("a.json", "[]", "no rows"),
        ("a.jsonl", LINES + '{"question": \n', "not valid JSON.*starts on line 4"),
        ("a.jsonl", LINES + "[1]\n", "line 4: a record must be an object"),
        ("a.jsonl", LINES + '{"question": "cut \\ud83d"}\n', "line 4: .*half of a character"),
        ("a.jsonl", LINES + '{"question": "?", "answer": ["a"]}\n', "such as 'answer.0'"),
        ("a.jsonl.gz", FILES["packed.jsonl.gz"][:-20], "cannot be read"),
        ("a.parquet", CSV, "cannot be read"),
        ("a.xlsx", CSV, "cannot be read"),
        ("a.docx", CSV, "no known kind"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_a_faulty_file_is_named_with_its_fault(load, write, name, content, message):
    with pytest.raises(InputError, match=f"^Data set 'mine': .*{name}.*{message}"):
        load(path=write(content, name), columns=COLUMNS)


def test_a_missing_file_is_named(load, tmp_path):
    with pytest.raises(InputError, match=r"no file .*gone\.csv"):
        load(path=tmp_path / "gone.csv", columns=COLUMNS)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_when_named(load, write, encoding):
    path = write(CSV.encode(encoding), "a.csv")
    assert cells(load(path=path, columns=COLUMNS, encoding=encoding)) == CELLS


def test_a_long_cell_keeps_all_its_text_and_indentation(load, write):
    answer = "    pass" * 50_000
    path = write(f"question,answer,is_true\nCode?,{answer},1\n", "a.csv")
    assert list(load(path=path, columns=COLUMNS).response) == [answer]


def test_the_table_is_found_behind_a_cover_sheet_and_a_title(load, workbook):
    path = workbook(Notes=[["About", "this"]], Log=[["Review"], [], HEADER, *CELLS])
    rows = load(path=path, columns=COLUMNS)
    assert cells(rows) == CELLS
    assert rows.origin[0].endswith("log.xlsx, sheet 'Log', row 4")


def test_two_fitting_sheets_need_a_choice(load, workbook):
    path = workbook(May=[HEADER, *CELLS], June=[HEADER, ["Sum?", 12, True]])
    with pytest.raises(InputError, match=r"several sheets \(May, June\)"):
        load(path=path, columns=COLUMNS)
    with pytest.raises(InputError, match="Did you mean 'June'"):
        load(path=path, columns=COLUMNS, sheet="Jun")
    assert cells(load(path=path, columns=COLUMNS, sheet="June")) == [["Sum?", "12", 1]]


def test_a_merged_cell_belongs_to_each_of_its_rows(load, workbook):
    path = workbook(merge="A2:A3", Log=[HEADER, ["Sum?", 1, 1], [None, 2, 0]])
    assert cells(load(path=path, columns=COLUMNS)) == [["Sum?", "1", 1], ["Sum?", "2", 0]]


def test_a_formula_error_is_not_an_empty_answer(load, workbook):
    with pytest.raises(InputError, match="row 2: 'answer' holds the error #NAME"):
        load(path=workbook(Log=[HEADER, ["Sum?", "#NAME?", 1]]), columns=COLUMNS)
