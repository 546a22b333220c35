from contextlib import closing

from playwright.sync_api import expect

from playground.storage.owners import LOCAL_OWNER
from playground.storage.store import Store
from playground.ui.pages.history import PAGE


def test_a_long_history_comes_in_pages(app, playground):
    screen, store = playground(), Store(app.folder / "data")
    ids = [f"stored{number}" for number in range(PAGE + 1)]
    with closing(store.connection):
        for id in ids:
            store.create(id, LOCAL_OWNER, f"Paged {id}.")
        try:
            rows = screen.page.locator('[class*="st-key-listing_"]')
            screen.click(screen.page.get_by_role("link", name="History"))
            expect(rows).to_have_count(PAGE)
            screen.type(screen.page.get_by_placeholder("Search names and messages"), "paged")
            screen.click("Page 2")
            expect(rows).to_have_count(1)
            expect(rows).to_contain_text("Paged stored0.")
        finally:
            for id in ids:
                store.delete(id)
