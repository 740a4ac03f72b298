import shutil

import pytest
from playwright.sync_api import sync_playwright
from studies import require_tool


@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_is_offline_quiet_and_shows_text_as_text(complete, width):
    require_tool(chromium := shutil.which("chromium"), "needs Chromium: run .ci/system-packages")
    address, faults, requests = (complete.results / "report.html").as_uri(), [], []
    with sync_playwright() as browsers:
        page = browsers.chromium.launch(executable_path=chromium).new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert "<script>x()</script>" in page.inner_text(".trace")
        assert page.evaluate("document.scripts.length") == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        view = page.locator("canvas").first
        before = view.evaluate("canvas => canvas.toDataURL()")
        view.press("ArrowLeft")
        assert view.evaluate("canvas => canvas.toDataURL()") != before
    assert faults == []
    assert [url for url in requests if not url.startswith("data:")] == [address]


def test_snakemakes_own_report_holds_the_page_and_the_tables(complete, tmp_path):
    study = complete.copy(tmp_path / "study")
    study.run("--report", "own.html")
    assert all(
        name in (study.folder / "own.html").read_text() for name in ("claims.csv", "report.html")
    )
