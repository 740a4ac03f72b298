import pytest

from beliefprobe.detection.sentences import sentence_spans


@pytest.mark.parametrize(
    "sentences",
    [
        ["It is 3.5 metres.", " Really?", ' He said "yes."', " Fine"],
        ["Steps:", "\n1. Add them.", "\n\n2. Stop"],
        ["no full stop", "\nnext line"],
        ["你好\u3002", "再见"],
        [],
    ],
)
def test_sentences_end_where_a_reader_ends_them(sentences):
    text = "".join(sentences)
    spans = sentence_spans(lambda tokens: "".join(map(chr, tokens)), list(map(ord, text)))
    assert [text[start:stop] for start, stop in spans] == sentences
