"""Scores each row of a file with an exported detector."""

from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.data.files import read_file
from beliefprobe.data.records import Record, as_text
from beliefprobe.data.sources import read_records
from beliefprobe.detector import Detector
from beliefprobe.errors import InputError
from beliefprobe.report.csv import write_csv

ADDED = ("p_correct", "flag")


def score_file(detector: Detector, file: Path, out: Path, sheet: str | None, encoding: str) -> None:
    if out.suffix.lower() != ".csv" or out.is_dir() or (out.exists() and out.samefile(file)):
        raise InputError(f"--out {out}: name a .csv file other than the one that is read.")
    records = _read(detector, file, sheet, encoding)
    table = pd.DataFrame([{k: as_text(v) for k, v in each.cells.items()} for each in records])
    if taken := [name for name in ADDED if name in table]:
        raise InputError(f"{file} has a column '{taken[0]}' already. Rename it.")
    out.parent.mkdir(parents=True, exist_ok=True)
    scoring = detector.score_records(records)
    scores = np.fromiter(tqdm(scoring, total=len(records), leave=False, disable=None), float)
    flags = detector.flag(scores)
    write_csv(out, table.assign(p_correct=scores, flag=flags))
    print(f"{out}: {flags.sum()} of {len(flags)} rows are flagged. {detector.card['promise']}")


def _read(detector: Detector, file: Path, sheet: str | None, encoding: str) -> list[Record]:
    reader = detector.reader
    records = read_file(file, [*reader.aliases, *reader.aliases.values()], sheet, encoding)
    if not records:
        raise InputError(f"{file} has no rows.")
    if not (reader.lacking(records[0]) and reader.wording["preset"]):
        return records
    known = {key: reader.wording[key] for key in ("preset", "answers")}
    try:
        upstream = DatasetSettings(path=file, sheet=sheet, encoding=encoding, **known)
        return [record for _, record in read_records(upstream, {}, seed=0)]
    except InputError:
        # It is not the preset's own file either, and the missing column is the better message.
        return records
