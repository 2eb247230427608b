import os

import pytest
from playwright.sync_api import expect

from inkdigit.app.model.workspace import Workspace
from tests.app.running import AppProcess, find_browser, launched_browser
from tests.server.running import ServerProcess

PATIENCE = 120_000  # milliseconds; only a failing test waits this long
expect.set_options(timeout=PATIENCE)


@pytest.fixture
def server(tmp_path):
    with ServerProcess(tmp_path / "server") as server:
        yield server


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with ServerProcess(tmp_path_factory.mktemp("shared") / "server") as server:
        yield server


@pytest.fixture
def workspace(shared_server, tmp_path):
    """The app's model, with no browser and no threads."""
    with shared_server.client(tmp_path / "cache") as client:
        workspace = Workspace(client, tmp_path / "home")
        workspace.link.refresh()
        yield workspace


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, so it ends before other modules' tests begin."""
    if not find_browser():
        reason = "no chromium on PATH, so the app's browser tests cannot run"
        (pytest.fail if os.environ.get("INKDIGIT_REQUIRE_BROWSER") == "1" else pytest.skip)(reason)
    with launched_browser() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens an app's link. Afterwards, nothing may have gone wrong, or come from anywhere else."""
    apps, faults, addresses = [], [], []

    def visit(app, path="/", **device):
        context = browser.new_context(**{"locale": "en-GB"} | device)
        context.set_default_timeout(PATIENCE)
        context.on("request", lambda request: addresses.append(request.url))
        context.on("weberror", lambda error: faults.append(error.error))
        apps.append(app)
        page = context.new_page()
        page.goto(app.link.replace("/?", f"{path}?"))
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    own = (*(app.url for app in apps), "blob:")
    assert not faults
    assert not [address for address in addresses if not address.startswith(own)]
    assert not [log for app in apps if "Traceback" in (log := app.log.read_text())]


@pytest.fixture(scope="module")
def app(browser, tmp_path_factory):
    """`inkdigit app` alone, with its embedded server."""
    with AppProcess(tmp_path_factory.mktemp("app") / "home") as app:
        yield app
