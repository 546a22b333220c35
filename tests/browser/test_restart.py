"""What only a browser can show of a new session: its storage, its address, and Streamlit's reconnection."""

import re
import sys

from playwright.sync_api import expect

from tests.browser.serving import App
from tests.driving import HELLO, ROOT, until


def test_an_open_tab_goes_on_after_a_restart_of_streamlit_run(tmp_path, visit):
    with App(tmp_path, command=(sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"))) as app:
        screen = visit(f"{app.url}/?question={HELLO}", stranger={})
        expect(screen.box).to_have_value(HELLO)
        expect(screen.reload().box).to_have_value(HELLO)
        screen.ask(HELLO, 2)
        screen.box.fill("Hello again")
        app.kill()
        expect(screen.box).to_be_disabled()
        app.start()
        expect(screen.box).to_be_enabled(timeout=90_000)
        screen.box.press("Enter")
        screen.answered(4)
        screen.click("Keys")
        expect(screen.menu.get_by_label("Base URL")).to_be_visible()  # which only the owner has


def test_the_printed_link_makes_an_owner_of_a_browser_elsewhere(app, visit):
    link = until(lambda: re.search(r"http\S+#owner=\w+", app.log.read_text()))[0]
    screen = visit(link, stranger={"extra_http_headers": {"X-Forwarded-For": "192.0.2.1"}})
    assert "owner" not in screen.page.url
    screen.reload().click("Keys")
    expect(screen.menu.get_by_label("Base URL")).to_be_visible()
