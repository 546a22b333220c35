"""The last turn alone carries nothing of the past, in whatever form a graph keeps it."""

import pytest

from playground.graphs import GRAPHS
from playground.trace import recording
from tests.driving import ONE_CITY, TWO_CITIES
from tests.sharing.panels import draw_everything
from tests.sharing.reading import last_frame, opened, shared

PRIVATE = "My name is Ottilie and I live in Maastricht."
FAKE_MODEL = """
from itertools import count
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, RemoveMessage
from langgraph.types import interrupt
model = GenericFakeChatModel(messages=(f"Fine by me, take {n}." for n in count(1)))
"""


def alone(run):
    recorded = opened(shared(run.frame, last_turn=True))
    draw_everything(recorded)
    return recorded, recording.dump(recorded)


def requests(recorded):
    return [recorded.trace.body(request) for step in recorded.branch.steps for request in step.requests]


@pytest.mark.parametrize("graph", GRAPHS)
def test_no_built_in_graph_carries_the_past_and_each_keeps_its_chat(driver, graph):
    run = driver(graph=graph)
    for question in (PRIVATE, "What is the weather in Harbin?", "What is 1234 * 2?", TWO_CITIES):
        run.ask(question)
    recorded, text = alone(run)
    assert not [word for word in ("Ottilie", "Maastricht", "Harbin", "2468") if word in text]
    said = [message.text for message in last_frame(recorded).messages]
    assert TWO_CITIES in said and said[-1] == run.messages[-1].text


def test_a_prompt_keeps_the_setup_and_the_graphs_own_words_and_marks_the_memories(driver):
    driver(graph="long_term_memory").ask(PRIVATE)
    run = driver(graph="long_term_memory", system_prompt="Be brief.")
    run.ask(ONE_CITY)
    recorded, text = alone(run)
    assert "Ottilie" in str(run.frame.values) and "Ottilie" not in text
    assert set(last_frame(recorded).values["memories"].values()) == {"[left out]"}
    prompt, *others = requests(recorded)[-1]["messages"]
    assert prompt["content"] == (
        "Be brief.\n\nWhat the user has told you, in this conversation or an earlier one:"
        "\n<memories>\n[left out]\n</memories>"
    )
    sent = run.frame.branch.trace.body(run.frame.latest_requests[1][-1])
    assert (others, requests(recorded)[-1]["tools"]) == (sent["messages"][1:], sent["tools"])


@pytest.mark.parametrize(
    "line",
    [
        'return {"kept": old}',
        'return {"kept": {old: 1, "n": int(old[-5:])}}',
        'return {"kept": f"In short, {old.upper()[3:]} a year."}',
        'return {"messages": [("system", old), ("user", old), ("ai", old)]}',
        'return {"messages": [RemoveMessage("__remove_all__"), AIMessage(model.invoke("Hi").text + old)]}',
        'model.invoke([("system", f"Be kind. {old}"), ("user", f"{old}\\nHello")])',
        'model.invoke("Hi", tools=[{"name": "save", "description": old}])',
        'interrupt({"about": old})',
        "raise ValueError(old)",
    ],
)
def test_a_memory_from_the_store_is_left_out_wherever_a_graph_puts_it(own, line):
    run = own(f"""{FAKE_MODEL}
class State(MessagesState):
    kept: object
async def recall(state, runtime):
    for item in await runtime.store.asearch(("notes",)):
        old = item.value["text"]
        {line}
async def answer(state, runtime):
    await runtime.store.aput(("notes",), "first", {{"text": state["messages"][0].text}})
    return {{"messages": [("ai", "Noted.")]}}
graph = StateGraph(State).add_sequence([recall, answer]).add_edge(START, "recall")
""")
    run.ask("My salary is 73500")
    run.ask("Hello")
    recorded, text = alone(run)
    assert "73500" not in text and "salary" not in text.lower() and "[left out]" in text
    assert recorded.partial and last_frame(recorded).question == "Hello"


def test_what_a_model_wrote_from_this_turn_alone_is_kept(own):
    run = own(f"""{FAKE_MODEL}
from typing import TypedDict
class State(TypedDict):
    topic: str
    verdict: str
def judge(state):
    return {{"verdict": model.invoke(f"Say what you think of {{state['topic']}} today").text}}
graph = StateGraph(State).add_node(judge).add_edge(START, "judge")
""")
    run.ask('{"topic": "my debts"}')
    run.ask('{"topic": "green tea"}')
    recorded, text = alone(run)
    assert "debts" not in text and last_frame(recorded).values["topic"] == "green tea"
    assert requests(recorded)[0]["messages"][0]["content"] == "Say what you think of green tea today"
    assert last_frame(recorded).values["verdict"] == "Fine by me, take 2."
