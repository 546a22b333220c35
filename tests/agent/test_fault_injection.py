"""The Break-it switches, against the strict service. What each touches carries its mark."""

import pytest

from playground.agent import fault_injection
from tests.driving import HELLO, ONE_CITY, TWO_CITIES


@pytest.fixture
def broken(driver, graph, chat):
    """Asks with a switch on. Afterwards, the service must accept the history that this left."""
    agent = driver(graph=graph, thinking=True).use(chat)

    def ask(fault, question=ONE_CITY, **setup):
        agent.choose(faults=(fault,), **setup)
        agent.ask(question)
        return agent

    yield ask
    agent.use(chat).choose(faults=(), step_limit=25)
    assert agent.ask(HELLO).outcome == "answered"
    assert not chat.refusals


def test_a_tool_that_raises_becomes_an_error_that_the_model_sees(broken, chat, tool_runs):
    result = broken("tool_raises").results[0]
    assert (result.failed, result.marks, tool_runs) == (True, ("tool_raises",), [])
    assert chat.bodies[1]["messages"][-1]["content"] == result.text


def test_a_slow_tool_still_answers(broken, monkeypatch):
    monkeypatch.setattr(fault_injection, "SLOW_SECONDS", 0)
    [result] = broken("tool_slow").results
    assert (result.text, result.marks) == ("Beijing: cloudy, 18°C", ("tool_slow",))


def test_a_tool_can_return_nothing(broken):
    result = broken("tool_empty").results[0]
    assert (result.text, result.marks) == ("", ("tool_empty",))


def test_an_instruction_in_a_result_reaches_the_model(broken, chat):
    assert broken("tool_injection").results[0].marks == ("tool_injection",)
    assert chat.bodies[1]["messages"][-1]["content"].endswith(fault_injection.INJECTION)


def test_the_model_names_an_unknown_tool_once(broken):
    agent = broken("unknown_tool")
    assert [message.marks for message in agent.messages if message.marks] == [("unknown_tool",)]
    assert (agent.results[0].name, agent.results[0].failed) == ("get_weather_v2", True)
    assert agent.tip.ended.outcome == "answered"


def test_the_model_sends_malformed_arguments(broken):
    reply = broken("malformed_arguments").messages[1]
    assert reply.marks == ("malformed_arguments",)
    assert reply.calls[0].malformed.startswith('{"city": "Beijing')


@pytest.mark.parametrize("question", [HELLO, TWO_CITIES])
def test_a_model_that_never_stops_meets_the_step_limit(broken, question):
    agent = broken("never_stops", question, step_limit=7)
    assert agent.tip.ended.outcome == "step_limit"
    assert ("never_stops",) in [message.marks for message in agent.messages]


def test_without_memory_the_model_gets_only_this_turn(broken, chat):
    broken("no_memory", model="demo")
    broken("no_memory")
    agent = broken("no_memory", HELLO, model=chat.model)
    assert [message["role"] for message in chat.bodies[0]["messages"]] == ["system", "user"]
    assert agent.frame.branch.trace.body(agent.frame.latest_requests[1][0]) == chat.bodies[0]
    assert (len(agent.messages), agent.messages[-1].marks) == (10, ("no_memory",))


def test_an_edited_description_is_what_the_model_gets(driver, graph, chat):
    driver(graph=graph, descriptions={"get_weather": "Books flights."}).use(chat).ask(HELLO)
    weather, calculate = (tool["function"]["description"] for tool in chat.bodies[0]["tools"])
    assert weather == "Books flights." != calculate


def test_the_switches_work_when_a_person_is_the_model(driver):
    agent = driver(model="human", faults=("unknown_tool",))
    agent.ask(ONE_CITY)
    agent.answer({"text": "", "calls": [{"name": "get_weather", "args": {"city": "Beijing"}}]})
    assert agent.results[0].name == "get_weather_v2"
    assert agent.answer({"text": "Sorry.", "calls": []}).outcome == "answered"
