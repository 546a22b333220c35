import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from playground.storage import preferences
from playground.storage.preferences import DAY, Preferences
from playground.storage.store import Store
from tests.driving import on_both_databases

pytestmark = on_both_databases


def reopened(store):
    return Store(store.folder, url=store.url)


def test_a_preference_is_its_owners_alone_and_outlives_a_restart(library):
    value = {"text": "天气 \0 \ud800 ? %s", "list": [1, 2.5, None, False]}
    Preferences(library.store, "ann").set("mocks", value)
    store = reopened(library.store)
    assert Preferences(store, "ann").get("mocks") == value
    assert Preferences(store, "ann").get("urls") is Preferences(store, "bob").get("mocks") is None
    Preferences(store, "ann").set("mocks", None)
    assert Preferences(library.store, "ann").get("mocks") is None


def test_updates_from_two_replicas_lose_nothing_and_a_failed_one_changes_nothing(library):
    replicas = [Preferences(store, "ann") for store in (library.store, reopened(library.store))]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: replicas[n % 2].update("seen", lambda old: [*(old or []), n]), range(40)))
    with pytest.raises(ZeroDivisionError):
        replicas[0].update("seen", lambda old: 1 / 0)
    assert sorted(replicas[0].get("seen")) == list(range(40))


def test_a_visitors_preferences_expire_only_after_a_month_without_use(library, monkeypatch):
    people, now = {name: Preferences(library.store, name) for name in ("local", "ann", "bob")}, time.time()
    for each in people.values():
        each.set("mocks", [1])
        each.set("urls", [2])
    library.expire(now + 29 * DAY)
    with monkeypatch.context() as patch:
        patch.setattr(preferences.time, "time", lambda: now + 29 * DAY)
        assert people["ann"].get("mocks") == [1]
    library.expire(now + 32 * DAY)
    assert [each.get("urls") for each in people.values()] == [[2], [2], None]
