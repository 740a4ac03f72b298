import csv

import pandas as pd

from beliefprobe.core.csv import write_csv


def test_text_does_not_become_a_formula_and_numbers_stay_numbers(tmp_path):
    texts = ["=1+1", " @SUM(A1)", "\t-2+3", "+cmd|x", "-3.5", "a\r=1", "plain"]
    write_csv(tmp_path / "t.csv", pd.DataFrame({"=name": texts, "number": -1.5}))
    with (tmp_path / "t.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "number"]
    assert [row[0] for row in rows] == [*(f"'{text}" for text in texts[:4]), *texts[4:]]
    assert {row[1] for row in rows} == {"-1.5"}


def test_numbers_stay_numbers_and_two_columns_may_share_a_name(tmp_path):
    table = pd.DataFrame([["-1e-05", "=1+1", -2], ["+.5", "-1e", 3]], columns=["a", "a", "a"])
    write_csv(tmp_path / "out.csv", table)
    assert (tmp_path / "out.csv").read_text().split() == ["a,a,a", "-1e-05,'=1+1,-2", "+.5,'-1e,3"]
