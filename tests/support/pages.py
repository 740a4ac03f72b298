"""Reads the answers on a report's page, and holds each to its claim's verdict."""

import html
import re

VERDICT_LABELS = {
    "supported": "Yes",
    "contradicted": "No",
    "explained_by_control": "Explained by control",
    "inconclusive": "Inconclusive",
}
CARD = re.compile(r'<section class="card" id="([^/]+)/([^"]+)">(.*?)</section>', re.S)
ANSWER = re.compile(r'<dt>(.*?)</dt>\s*<dd(?: data-claim="(.*?)")?>(.*?)</dd>', re.S)
ANY_VERDICT = re.compile(r"\b(Yes|No|Not shown|Supported|Contradicted|Explained|Inconclusive)\b")


def answered_claims(page, claims):
    """Gives the ids of the claims that the page answers with, once every answer is checked."""
    verdicts, found = claims.set_index(["model", "dataset", "claim"]).verdict, set()
    for model, dataset, card in CARD.findall(page):
        answers = ANSWER.findall(card)
        assert len(answers) == card.count("<dt>") > 0
        for question, claim, text in answers:
            rest = html.unescape(text)
            if claim:
                label, _, rest = rest.partition(": ")
                assert label == VERDICT_LABELS[verdicts[model, dataset, claim]], question
                found.add(claim)
            else:
                assert question.startswith(("What ", "Who ", "At which ")), question
            assert not ANY_VERDICT.search(rest), text
            assert not re.search(r"\bnan\b", rest), text
    return found


def answered_in(study):
    return answered_claims((study.results / "report.html").read_text(), study.table("claims"))
