import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import settings

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    """The folder of public data sets, which are not part of the project."""
    folder = os.environ.get("SHIELDREC_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set SHIELDREC_DATA to the folder of public data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def ml100k(data_folder):
    from shieldrec import read_ratings

    return read_ratings(data_folder / "ml-100k" / "u.data")


@pytest.fixture(scope="module")
def visit():
    """Open a file in headless Chromium, and fail on any console message, error, dialog or request."""
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")

    @contextmanager
    def opened(path, width=1280):
        page = browser.new_page(viewport={"width": width, "height": 900})
        faults, requests = [], []
        for event in ("console", "pageerror"):
            page.on(event, lambda fault: faults.append(str(fault)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        yield page
        page.close()
        assert faults == []
        assert {request.partition("#")[0] for request in requests} == {path.as_uri()}

    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield opened
        browser.close()
