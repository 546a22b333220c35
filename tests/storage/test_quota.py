import time

import pytest

from playground.refusal import Refusal
from playground.storage.memories import Memories
from playground.storage.preferences import DAY, Preferences
from tests.driving import HELLO, Driver, everything_in, on_both_databases, replica


@pytest.fixture(autouse=True)
def _small_quotas(monkeypatch):
    monkeypatch.setenv("PLAYGROUND_VISITOR_MB", "1")
    monkeypatch.setenv("PLAYGROUND_ALL_VISITORS_MB", "2")


@on_both_databases
def test_all_that_a_visitor_stores_is_counted_until_it_expires(library, chat):
    store, other, sizes = library.store, replica(library).store, [0]

    def growth():
        sizes.append(other.quota.usage("ann").own)
        return sizes[-1] - sizes[-2]

    Driver(library.new("local")).ask(HELLO)
    Preferences(store, "local").set("mocks", "x")
    assert store.quota.usage("ann").everyones == 0
    Preferences(store, "ann").set("mocks", "x" * 20_000)
    assert 20_000 < growth() < 21_000
    Memories(store, "ann").put(("notes",), "a", {"text": "x" * 30_000})
    assert 30_000 < growth() < 31_000
    agent = Driver(library.new("ann"), tools=("write_file",)).use(chat)
    chat.call(("write_file", {"filename": "note.txt", "content": "Rosebud!" * 10_000}))
    chat.say("Saved.")
    agent.ask(HELLO)
    if not store.url:
        store.database.rows("PRAGMA wal_checkpoint(TRUNCATE)")
    copies = round(everything_in(store).count(b"Rosebud!") / 10_000) - bool(store.url)  # less the local copy
    assert copies >= 3 and growth() // 80_000 == copies

    store.database.rows("UPDATE store SET expires_at = '2000-01-01'")
    library.expire(time.time() + 40 * DAY)
    assert store.quota.usage("ann").everyones == 0


@on_both_databases
def test_one_long_run_ends_at_the_quota_and_goes_on_once_there_is_room(library, chat):
    old, agent = Driver(library.new("ann")), Driver(library.new("ann")).use(chat)
    assert old.ask("x" * 170_000).outcome == "answered"
    for number in range(6):
        chat.call(("calculate", {"expression": f"{number} + 1"}), text=str(number) * 40_000)
    chat.say("Done")
    assert agent.ask(HELLO).fault.code == "visitor_storage_full"
    assert len(chat.requests) < 6 and library.store.quota.usage("ann").own < 1_300_000
    refused = Driver(library.new("ann"))
    with pytest.raises(Refusal, match="visitor_storage_full"):
        refused.ask(HELLO)
    with pytest.raises(Refusal, match="visitor_storage_full"):
        refused.conversation.take_over(old.conversation.journal.trace)
    assert len(library.store.search("ann")) == 2
    assert Driver(library.new("bob")).ask(HELLO).outcome == "answered"

    library.delete(old.conversation.id)
    assert agent.retry().outcome == "answered"
    assert (len(chat.requests), len(agent.results)) == (7, 6)


def test_the_answer_that_fills_the_quota_still_counts_as_an_answer(library, chat):
    Preferences(library.store, "ann").set("mocks", "x" * 950_000)
    chat.say("x" * 60_000)
    agent = Driver(library.new("ann")).use(chat)
    assert agent.ask(HELLO).outcome == "answered"
    with pytest.raises(Refusal, match="visitor_storage_full"):
        agent.ask(HELLO)


def test_preferences_cannot_grow_past_either_quota_but_can_shrink(library, monkeypatch):
    ann, bob, cai = (Preferences(library.store, name) for name in ("ann", "bob", "cai"))
    for each in (ann, bob):
        each.set("mocks", "x" * 900_000)
    with pytest.raises(Refusal, match="visitor_storage_full"):
        ann.set("urls", "x" * 150_000)
    with pytest.raises(Refusal, match="server_storage_full"):
        cai.set("urls", "x" * 250_000)
    Preferences(library.store, "local").set("urls", "x" * 3_000_000)
    monkeypatch.setenv("PLAYGROUND_ALL_VISITORS_MB", "1")
    ann.set("mocks", "x" * 800_000)
    assert (ann.get("urls"), len(ann.get("mocks"))) == (None, 800_000)
