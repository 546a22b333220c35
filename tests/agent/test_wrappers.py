"""A budget holds for any LangChain chat model, and a run that needs no wrapper gets none."""

import asyncio
from itertools import repeat

import pytest
from langchain_core.language_models import GenericFakeChatModel

from playground.agent.budget import budget_of
from playground.agent.tool_sources.toolbox import tools_to_run
from playground.agent.wrappers import wrap_model
from playground.hosting.lending import Lending, Loan
from playground.hosting.person import Person, the_owner
from playground.keys import Keyring
from playground.refusal import Refusal
from playground.settings import DEFAULT_SETUP
from playground.tools import build_tool
from tests.driving import HELLO, Driver

MODEL = "deepseek:deepseek-flash"
WAYS = {
    "invoke": lambda model, text: model.invoke(text).text,
    "ainvoke": lambda model, text: asyncio.run(model.ainvoke(text)).text,
    "stream": lambda model, text: "".join(chunk.text for chunk in model.stream(text)),
    "bound": lambda model, text: model.bind(stop=["."]).with_config(callbacks=[]).invoke(text).text,
}


def stock(reply="Hello there"):
    return GenericFakeChatModel(messages=repeat(reply))


@pytest.fixture
def lend(library):
    def lend(model, faults=(), **terms):
        loan = Loan(Lending((MODEL,), **terms), {}, library.store, "ann", True)
        setup = DEFAULT_SETUP.model_copy(update={"model": MODEL, "faults": faults})
        return wrap_model(model, setup, [], 0, budget_of(Person("ann", Keyring({}), loan), setup)), loan

    return lend


@pytest.mark.parametrize("faults", [(), ("no_memory",)])
@pytest.mark.parametrize("ask", WAYS.values(), ids=WAYS)
def test_a_stock_model_is_charged_once_before_each_call_that_fits(lend, ask, faults):
    replies = iter(["one", "two", "three"])
    model, loan = lend(GenericFakeChatModel(messages=replies), faults, calls_per_visitor=2, max_context=500)
    with pytest.raises(Refusal, match="lent_context_full"):
        ask(model, "x" * 500)
    assert [ask(model, HELLO), ask(model, HELLO)] == ["one", "two"]
    with pytest.raises(Refusal, match="visitor_budget_spent"):
        ask(model, HELLO)
    assert (list(replies), loan.use_today()) == (["three"], (2, 2))


def test_the_tools_count_towards_a_requests_size(lend):
    model, _loan = lend(stock(), max_context=500)
    with pytest.raises(Refusal, match="lent_context_full"):
        model.bind(tools=[{"name": "wordy", "description": "x" * 500}]).invoke(HELLO)


@pytest.mark.parametrize("ask", WAYS.values(), ids=WAYS)
def test_a_reply_that_ignores_the_output_limit_is_ended(lend, ask):
    assert ask(lend(stock("word " * 200), max_output_tokens=100)[0], HELLO) == "word " * 200
    with pytest.raises(Refusal, match="endless_reply"):
        ask(lend(stock("word " * 201), max_output_tokens=100)[0], HELLO)


def test_a_model_is_asked_to_keep_the_limit_by_its_own_name_for_it(lend):
    class LikeGemini(GenericFakeChatModel):
        max_output_tokens: int | None = None

    lent, _loan = lend(original := LikeGemini(messages=iter(())), max_output_tokens=77)
    assert (lent.max_output_tokens, original.max_output_tokens, original.callbacks) == (77, None, None)


def test_a_run_on_a_lent_stock_model_ends_when_the_budget_is_spent(library, monkeypatch):
    monkeypatch.setattr("playground.agent.build.build_model", lambda *_args, **_options: stock())
    loan = Loan(Lending((MODEL,), calls_per_visitor=1), {}, library.store, "ann", True)
    agent = Driver(library.new("ann"), Keyring({}), loan, model=MODEL, tools=())
    assert (agent.ask(HELLO).outcome, agent.messages[-1].text) == ("answered", "Hello there")
    with pytest.raises(Refusal, match="visitor_budget_spent"):
        agent.ask(HELLO)


def test_with_no_switch_on_and_nothing_lent_the_graph_gets_the_real_things(tmp_path):
    tools = tools_to_run(DEFAULT_SETUP, the_owner(), tmp_path, None, {}, None)
    assert tools == [build_tool(name, Keyring({}), tmp_path) for name in DEFAULT_SETUP.tools]
    assert wrap_model(model := stock(), DEFAULT_SETUP, tools, 0, None) is model
