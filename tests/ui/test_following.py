"""What a tab waits for, and what it is sent, while a run is going."""

import math
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from playground.trace.events import END
from playground.trace.frame import Frame
from playground.ui.browser import pacing
from playground.ui.pages import contents
from playground.ui.pages.following import Progress, Tail
from playground.ui.panes.chat import Chat
from playground.ui.session.stage import Stage
from tests.driving import ONE_CITY, until
from tests.fakes.chat_server import FakeChat


@pytest.fixture
def chat():
    with FakeChat() as chat:
        yield chat


@pytest.fixture
def in_a_slow_tool(driver):
    agent = driver(faults=("tool_slow",))
    agent.conversation.ask(agent.caller, ONE_CITY)
    until(lambda: agent.frame.step.nodes == ["tools"])
    yield agent
    agent.conversation.stop()
    agent.conversation.wait()


@pytest.fixture
def giving_way(monkeypatch):
    """Starts a wait that only its cause can end within a test."""
    monkeypatch.setattr(pacing, "gather_seconds", lambda: 60)
    with ThreadPoolExecutor() as threads:
        yield lambda *arguments: threads.submit(pacing.give_way, *arguments)


def test_drawing_goes_on_once_the_model_is_asked(driver, chat, giving_way):
    agent, hold = driver().use(chat), chat.hold()
    agent.conversation.ask(agent.caller, "Hello")
    giving_way(agent.conversation).result(30)
    assert agent.frame.step.requests and agent.conversation.running
    hold.release()
    agent.conversation.wait()


def test_drawing_gives_way_until_something_is_urgent_or_the_run_ends(in_a_slow_tool, giving_way):
    conversation = in_a_slow_tool.conversation
    patient = giving_way(conversation)
    giving_way(conversation, lambda: True).result(30)
    assert not patient.done()
    conversation.stop()
    patient.result(30)


@pytest.mark.parametrize(("stepped", "lit"), [(-math.inf, [["tools"]]), (None, [])])
def test_a_step_is_lit_ahead_of_its_panes_unless_the_diagram_is_holding_another(
    in_a_slow_tool, monkeypatch, stepped, lit
):
    monkeypatch.setattr("playground.ui.pages.following.HOLD_SECONDS", 60)
    agent, sent = in_a_slow_tool, []
    stage = Stage(agent.conversation)
    stage.watching = agent.tip
    viewer = SimpleNamespace(stage=stage, pickers=SimpleNamespace(setup=agent.setup))
    tail = Tail(viewer, agent.frame.topology, SimpleNamespace(frames=lambda frames: frames[-1]["active"]))
    tail._stepped = stepped or tail._stepped
    tail._sit_out_burst(SimpleNamespace(text=sent.append), Progress(0, agent.conversation.replies_begun))
    assert sent == lit


def test_a_first_token_takes_the_place_of_the_waiting_dots(driver, chat):
    agent = driver().use(chat)
    chat.call(("get_weather", {"city": "Beijing"}), text="Let me look.")
    hold = chat.hold("It is")
    agent.conversation.ask(agent.caller, ONE_CITY)
    until(lambda: agent.conversation.replies_begun == 2)
    frame = agent.frame
    ((key, draft),) = Chat(Frame(frame.branch, frame.position, agent.conversation.drafts)).drafts().items()
    assert "It" in draft and 'class="working"' in Chat(frame).blocks(15)[key]
    hold.release()
    agent.conversation.wait()


def test_a_reply_that_ends_while_it_is_being_drawn_is_not_sent_as_no_drafts(driver, chat, monkeypatch):
    agent, hold, sent = driver().use(chat), chat.hold("It is"), []
    conversation = agent.conversation
    conversation.ask(agent.caller, "Hello")
    until(lambda: conversation.replies_begun)

    def frame():
        if sent:
            hold.release()
            conversation.wait()
            stage.busy = False
        return Frame(agent.frame.branch, agent.frame.position, conversation.drafts)

    stage = SimpleNamespace(busy=True, conversation=conversation, frame=frame)
    viewer = SimpleNamespace(set_language=lambda: None, stage=stage)
    feed = SimpleNamespace(has_places_for=lambda _drafts: True, drafts=lambda blocks: blocks)
    page = SimpleNamespace(
        empty=lambda: SimpleNamespace(text=sent.append), session_state={}, rerun=lambda: None
    )
    monkeypatch.setattr("playground.ui.pages.following.st", page)
    monkeypatch.setattr(Tail, "_wait", lambda *_: conversation.journal.changed())
    monkeypatch.setattr(Tail, "_send_step", lambda _tail, _changes, frame: sent.append(frame.step.nodes))
    Tail(viewer, agent.frame.topology, feed).run(briefly=False)
    assert sent == [["model"], [END]]


def test_each_step_of_a_subgraph_has_a_frame_of_its_own(driver):
    agent = driver(graph="supervisor")
    agent.ask(ONE_CITY)
    stage = SimpleNamespace(recording=None, watching=agent.tip)
    ids = [frame["id"] for frame in contents.lights(stage, agent.setup, agent.frame, agent.frame.topology)]
    assert agent.tip.inner and len(set(ids)) == len(agent.frame.turn)
