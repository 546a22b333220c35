from playground.storage.memories import Memories, open_shared
from tests.driving import Driver, on_both_databases, replica, until


@on_both_databases
def test_a_memory_reaches_its_owners_next_conversation_on_any_server_and_nobody_elses(library):
    def asks(library, owner, question):
        agent = Driver(library.new(owner), graph="long_term_memory")
        assert agent.ask(question).outcome == "answered"
        return agent.messages[-1].text

    asks(library, "ada", "My name is Ada.")
    assert "Ada" in asks(replica(library), "ada", "What is my name?")
    assert "Ada" not in asks(library, "ad", "What is my name?")
    library.new("ada").memories.forget()
    assert "Ada" not in asks(library, "ada", "What is my name?")


@on_both_databases
def test_a_graph_sees_its_own_namespaces(library):
    ours, theirs = Memories(library.store, "a"), Memories(library.store, "b")
    ours.put(("x", "y"), "key", {"n": 1})
    theirs.put(("x", "z"), "key", {"n": 2})
    assert ours.get(("x", "y"), "key").namespace == ("x", "y")
    assert ours.get(("x", "z"), "key") is None
    assert [item.value for item in ours.search(())] == [{"n": 1}]
    assert (ours.list_namespaces(), ours.list_namespaces(max_depth=1)) == ([("x", "y")], [("x",)])
    assert ours.list_namespaces(suffix=("z",)) == []


@on_both_databases
def test_only_visitors_memories_expire(library, monkeypatch):
    monkeypatch.setenv("PLAYGROUND_VISITOR_HOURS", "0.00001")
    owners, visitors = Memories(library.store, "local"), Memories(library.store, "visitor")
    for memories in (owners, visitors):
        memories.put(("x",), "key", {"n": 1})
    until(lambda: library.expire() or not open_shared(library.store).search(("visitor",), refresh_ttl=False))
    assert owners.search(())
