import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from romclevr.gallery import refreshed_gallery
from vqa_core.dataset import Dataset

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]

expect.set_options(timeout=30_000)  # a busy machine must not fail a test


@pytest.fixture
def dataset(starter_dataset, tmp_path):
    """A copy that a test may change, in a folder whose name needs escaping in an address."""
    return Dataset(shutil.copytree(starter_dataset.root, tmp_path / "my data #1"))


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("Chromium is not on PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=OFFLINE) as browser,
    ):
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a dataset's gallery from disk. A script error, or a request off the disk, fails the test."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    faults = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "blob:")) or faults.append(request.url)
    )

    def visit(dataset, route="", predictions=()):
        page.goto("about:blank")
        page.goto(f"{refreshed_gallery(dataset.root, predictions).as_uri()}#{route}")
        page.wait_for_selector("main[aria-busy=false]")
        return page

    yield visit
    page.close()
    assert not faults
