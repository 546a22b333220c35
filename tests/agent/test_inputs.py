"""What an own graph takes: its input and its runtime context."""

import pytest

from playground.agent.build import load_shape
from tests.driving_own import own, shape  # noqa: F401
from tests.fixtures.own.projects import refused, write  # noqa: F401

pytestmark = pytest.mark.usefixtures("write")
# ruff: noqa: F811


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("cats", 'as a JSON object, such as {"amount"'),
        ("[1]", "as a JSON object"),
        ('{"sum": 1}', "no input named sum. Use these: amount, payee, status"),
        ('{"amount": "much"}', "valid integer"),
    ],
)
def test_a_bad_input_is_refused_and_leaves_no_mark(library, question, said):
    driver, _module = shape(library, "approval")
    assert said in refused(driver.ask, question)
    assert not driver.tip


def test_the_context_is_checked_and_reaches_tools_but_is_never_stored(library):
    driver, module = shape(library, "runtime_context")
    assert load_shape(driver.setup).context.fields["currency"]["enum"] == ["USD", "EUR"]
    driver.context = {}
    assert "needs user" in refused(driver.ask, module.INPUT)
    driver.context = {"user": "Ada"}
    driver.ask(module.INPUT)
    assert driver.messages[-1].text == "Ada has 120 USD in savings."
    body = driver.frame.branch.trace.body(driver.frame.latest_requests[1][0])
    assert body["messages"][0]["content"] == "You are the bank teller of Ada." and body["tools"]


STRICT = """
from pydantic import BaseModel
class State(BaseModel):
    topic: str
class Context(BaseModel):
    user: str = ""
def idle(state): ...
graph = StateGraph(State, context_schema=Context).add_node(idle).add_edge(START, "idle").compile()
"""


@pytest.mark.parametrize(
    ("input", "context", "words"),
    [({}, {}, "needs the input topic"), ({"topic": "a"}, {"usr": "Ada"}, "no field named usr")],
)
def test_input_and_context_that_do_not_fit_are_refused_before_the_run(own, input, context, words):
    driver = own(STRICT, context=context)
    assert words in refused(driver.give, input)
    assert not driver.tip
