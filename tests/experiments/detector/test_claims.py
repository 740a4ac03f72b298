import pytest
from claim_tables import NO, YES, evidence_for, table

CASES = [
    ("A10.routing", {"tokens_saved": table({"lost": 0.1}, skipped=0.25, tokens_saved=0.3)}, YES),
    ("A10.routing", {"tokens_saved": table({"lost": 0.5}, skipped=0.25, tokens_saved=0.3)}, NO),
]


@pytest.mark.parametrize(("claim", "tables", "verdict"), CASES)
def test_each_rule_where_the_claim_holds_and_where_it_fails(claim, tables, verdict):
    assert evidence_for(claim, tables).verdict == verdict
