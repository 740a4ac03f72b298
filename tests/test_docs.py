import re
import runpy
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize("name", ["config.md", "claims.md"])
def test_generated_pages_are_current(name):
    page = runpy.run_path(DOCS / "generate.py")["PAGES"][name]()
    assert (DOCS / name).read_text() == page, "run python docs/generate.py"


def test_links_lead_to_files():
    for page in [DOCS.parent / "README.md", *DOCS.glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
