import numpy as np
import pytest
import tiny

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.core.errors import InputError
from beliefprobe.core.positions import POSITIONS, SCORED
from beliefprobe.data.rows import load_rows
from beliefprobe.lm.tokens import Encoder

COLUMNS = {"prompt": "text", "score": "tone"}


@pytest.fixture
def read(tmp_path):
    def load(*cells, **settings):
        lines = [f"text {number};{cell};yes" for number, cell in enumerate(cells)]
        (path := tmp_path / "tone.csv").write_text("\n".join(["text;tone;reply", *lines]))
        return load_rows(
            "tone", DatasetSettings(**{"path": path, "columns": COLUMNS} | settings), 0
        )

    return load


def test_scores_take_decimal_commas_and_gaps(read):
    scores = read("3,5", " -2 ", "", "NA", "1e-2", "\N{MINUS SIGN}.5", "1,250").score
    np.testing.assert_equal(scores.to_numpy(), [3.5, -2, np.nan, np.nan, 0.01, -0.5, 1.25])


@pytest.mark.parametrize("cell", ["high", "inf", "1e999", "4/5", "1.234,5", "1_0", "1,250"])
def test_a_bad_score_names_its_row(read, cell):
    with pytest.raises(InputError, match=rf"tone\.csv, \w+ 3: the score '{cell}' in 'tone'"):
        read("1.5", cell)


def test_a_column_without_scores_is_an_error(read):
    with pytest.raises(InputError, match="no row has a score in 'tone'"):
        read("", "")


@pytest.mark.parametrize("extra", [{"grader": "number"}, {"columns": COLUMNS | {"correct": "ok"}}])
def test_a_score_excludes_labels(extra):
    with pytest.raises(ValueError, match="takes the place of labels"):
        DatasetSettings(**{"path": "a.csv", "columns": COLUMNS} | extra)


def test_a_text_is_fed_as_it_is_unless_it_is_given_a_frame(read):
    assert read("1").text[0] == "text 0"
    assert read("1", message="Rate: {prompt}").text[0] is None
    assert read("1", columns=COLUMNS | {"response": "reply"}).text[0] is None


@pytest.mark.parametrize(
    ("text", "response", "pooled"), [("abc", None, "abc"), (None, None, "abc"), (None, "no", "no")]
)
def test_the_mean_covers_the_scored_text_alone(text, response, pooled):
    encoder = Encoder(tiny.tokenizer(), {})
    layout = encoder.encode("abc", [{"role": "user", "content": "abc"}], text, response)
    start, stop = POSITIONS[SCORED](layout)
    assert encoder.tokenizer.decode(layout.token_ids[start:stop]) == pooled


@pytest.mark.parametrize(("text", "span"), [("abc", (1, 3)), ("a", (0, 1))])
def test_the_first_token_is_left_out_unless_it_is_the_only_one(text, span):
    encoder = Encoder(tiny.tokenizer(), {})
    encoder.opening = []
    assert POSITIONS[SCORED](encoder.encode(text, [], text, None)) == span


def test_the_preset_reads_the_published_texts(public_data):
    path = public_data / "assertiveness" / "train_data.csv"
    rows = load_rows("a", DatasetSettings(preset="assertiveness", path=path), 0)
    assert (len(rows), rows.group.nunique(), round(rows.score.mean(), 2)) == (645, 5, 5.01)
    with pytest.raises(ValueError, match="needs `path`"):
        DatasetSettings(preset="assertiveness")
