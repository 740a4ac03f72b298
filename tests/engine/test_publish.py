"""Publishing, from stages that are written by hand."""

import shutil
from pathlib import Path

import pytest

from beliefprobe.core.atomic import write_json
from beliefprobe.core.errors import InputError
from beliefprobe.engine import publish as publishing
from beliefprobe.engine.graph import Plan
from beliefprobe.engine.keys import digest, file_digest
from beliefprobe.engine.ledger import PROVENANCE, Ledger
from beliefprobe.engine.outdated import NOTICE, mark_outdated, settle
from beliefprobe.engine.publish import is_current, publish
from beliefprobe.engine.receipts import write_receipt
from beliefprobe.engine.spec import Artifact

PAGE, TABLE, SHEET = "report.html", "tables/probes.csv", "m/d/to_label.csv"
CARD, ARRAYS = "m/d/detector/detector.json", "m/d/detector/detector.safetensors"
FIGURES, FIGURE = "figures/index.json", "figures/auc.png"


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def begin(text, names=(PAGE, TABLE, SHEET, CARD, ARRAYS, FIGURES, FIGURE), study="first"):
    """Starts a run with `results: .`, in which each file will hold `text`."""
    plan, stage = Plan(".", study=study), f"made/{digest([text, names])}"
    for name in names:
        (plan.work / stage / name).parent.mkdir(parents=True, exist_ok=True)
        (plan.work / stage / name).write_text(f"<body>{text}" if name == PAGE else text)
        if name not in (ARRAYS, FIGURE):
            plan.publish(name, Artifact(stage), name, precious=name == CARD)
    write_receipt(plan.work / stage)
    Ledger(Path()).claim([*plan.published, PROVENANCE, NOTICE])
    mark_outdated(plan, set())
    return plan


def finish(plan):
    for path in plan.published:
        publish(plan, path)
    settle(plan)
    return plan


def read(*names):
    return [Path(name).read_text() for name in names]


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def kept():
    return {str(path): path.read_text() for path in Path("replaced").rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", [PAGE, TABLE, PROVENANCE, CARD])
def test_a_users_own_file_stops_the_run(name):
    write(name, "mine")
    with pytest.raises(InputError, match=f"replace {name}, which beliefprobe did not write"):
        begin("new")
    assert read(name) == ["mine"]


def test_results_stay_and_are_said_to_be_outdated_until_their_successors_exist():
    finish(begin("old"))
    plan = begin("new")
    publish(plan, TABLE)
    assert "m/d/detector: not yet replaced" in settle(plan)
    assert read(CARD, ARRAYS, TABLE) == ["old", "old", "new"]
    page, notice = read(PAGE, NOTICE)
    assert "This report is outdated" in page
    assert page.endswith("old")
    assert PAGE in notice
    assert TABLE not in notice
    finish(begin("old"))
    assert read(PAGE, TABLE) == ["<body>old", "old"]
    assert not Path(NOTICE).exists()
    assert not kept()


def test_a_replaced_detector_is_kept_whole_and_announced(capsys):
    finish(begin("first"))
    write("m/d/detector/notes.txt", "mine")
    finish(begin("second", [PAGE, CARD], study="second"))
    assert kept() == {f"replaced/1/{CARD}": "first", f"replaced/1/{ARRAYS}": "first"}
    assert "m/d/detector is kept as replaced/1/m/d/detector" in capsys.readouterr().err
    assert read(CARD, "m/d/detector/notes.txt") == ["second", "mine"]
    assert not Path(ARRAYS).exists()


def test_only_a_studys_own_results_are_withdrawn_and_never_its_detector():
    finish(begin("first"))
    finish(begin("second", [PAGE], study="second"))
    assert read(TABLE, CARD, FIGURE) == ["first"] * 3
    assert f"{TABLE}: not part of this study" in read(NOTICE)[0]
    write("figures/notes.txt", "mine")
    write(TABLE, "edited")
    plan = begin("third", [PAGE])
    settle(plan)
    assert Path(FIGURE).exists()
    finish(plan)
    assert not any(map(Path.exists, map(Path, [FIGURE, FIGURES, TABLE, SHEET])))
    assert read(CARD, ARRAYS, "figures/notes.txt") == ["first", "first", "mine"]
    assert kept() == {f"replaced/1/{TABLE}": "edited"}


@pytest.mark.parametrize("name", [PAGE, TABLE, FIGURE])
@pytest.mark.parametrize("successor", ["old", "new"])
def test_a_changed_file_is_made_again_and_the_change_is_kept(name, successor):
    names = [PAGE, TABLE, FIGURES, FIGURE]
    plan = finish(begin("old", names))
    write(name, "odd")
    assert not all(is_current(plan, path) for path in plan.published)
    finish(begin(successor, names))
    assert read(name)[0].removeprefix("<body>") == successor
    assert kept() == {f"replaced/1/{name}": "odd"}


def test_a_users_file_that_a_new_figure_would_replace_is_kept():
    write(FIGURE, "mine")
    write("figures/paper/own.png", "mine too")
    finish(begin("new"))
    assert kept() == {f"replaced/1/{FIGURE}": "mine"}
    assert read(FIGURE, "figures/paper/own.png") == ["new", "mine too"]


def test_a_folder_stays_whole_if_publishing_fails_midway(monkeypatch):
    finish(begin("old"))
    plan, copy, copies = begin("new"), publishing.copy, []

    def fill_the_disk(original, path):
        if copies:
            raise OSError("No space left on device")
        copies.append(copy(original, path))

    with monkeypatch.context() as patch:
        patch.setattr(publishing, "copy", fill_the_disk)
        with pytest.raises(OSError, match="No space"):
            publish(plan, CARD)
    assert read(CARD, ARRAYS) == ["old", "old"]
    finish(plan)
    assert read(CARD, ARRAYS) == ["new", "new"]


def test_a_sheet_is_replaced_only_once_the_run_has_read_it():
    finish(begin("old"))
    write(SHEET, "labels")
    plan = begin("new")
    plan.sheets_read = {SHEET: file_digest(Path(SHEET))}
    write(SHEET, "labels typed during the run")
    finish(plan)
    assert read(SHEET) == ["labels typed during the run"]
    plan.sheets_read = {SHEET: file_digest(Path(SHEET))}
    finish(plan)
    assert read(SHEET) == ["new"]


def test_deleting_the_cache_loses_no_knowledge_of_what_was_published():
    finish(begin("old", [PAGE, TABLE]))
    shutil.rmtree(".work")
    finish(begin("new", [PAGE, TABLE]))
    assert read(TABLE) == ["new"]
    assert not kept()


def test_results_from_before_the_ledger_are_taken_over_and_kept_where_they_differ():
    write_json(Path(PROVENANCE), {"started": "2026-01-01", "config": {}, "packages": {}})
    for name, text in {TABLE: "perhaps edited", CARD: "new", ARRAYS: "new"}.items():
        write(name, text)
    write("tables/steering.csv", "old")
    write("logs/present/tables/steering.csv.log", "From .work/tables/0/steering.csv")
    finish(begin("new"))
    assert read(TABLE, CARD, "tables/steering.csv") == ["new", "new", "old"]
    assert kept() == {f"replaced/1/{TABLE}": "perhaps edited"}
    assert "tables/steering.csv: not part of this study" in read(NOTICE)[0]
