"""One request leaves no mark on the next. Each test sends the same message objects twice."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from tests.models.asking import ask, get_weather, model_for


def exchange(id="call_1"):
    call = {"id": id, "name": "get_weather", "args": {"city": "Beijing"}}
    reply = AIMessage("", tool_calls=[call], additional_kwargs={"reasoning_content": "Look it up."})
    return [HumanMessage("Weather?"), reply, ToolMessage("Sunny", tool_call_id=id)]


def sent(chat, messages, **settings):
    bodies = []
    chat.say("Fine.")
    ask(chat, messages, on_request=bodies.append, **settings)
    assert bodies == [chat.bodies[-1]]
    return bodies[0]["messages"]


def fresh(messages):
    return [message.model_copy(deep=True) for message in messages]


@pytest.mark.parametrize(
    "change",
    [
        lambda messages: setattr(messages[0], "content", "Rain?"),
        lambda messages: setattr(messages[0], "name", "ann"),
        lambda messages: messages[1].tool_calls[0]["args"].update(city="Hangzhou"),
        lambda messages: messages[1].additional_kwargs.update(reasoning_content="Guess."),
        lambda messages: messages[1].invalid_tool_calls.append(
            {"id": "x", "name": "get_weather", "args": "{"}
        ),
    ],
)
def test_a_message_that_was_changed_in_place_is_sent_as_it_now_is(chat, change):
    before = sent(chat, messages := exchange())
    change(messages)
    assert before != sent(chat, messages) == sent(chat, fresh(messages))


@pytest.mark.parametrize("first", ["deepseek", "ollama", "llamacpp", "openai"])
@pytest.mark.parametrize("second", ["deepseek", "ollama", "openai"])
def test_one_service_leaves_no_mark_on_what_the_next_gets(serve, first, second):
    sent(serve(first), messages := exchange())
    chat = serve(second)
    assert sent(chat, messages) == sent(chat, fresh(messages))


def test_an_id_is_renamed_only_while_it_is_repeated(chat):
    earlier, later = exchange(), exchange()
    assert sent(chat, earlier + later)[-1]["tool_call_id"] != "call_1"
    assert sent(chat, later) == sent(chat, fresh(later))


def test_a_schema_is_added_to_the_prompt_once(serve):
    chat, messages = serve("ollama"), [SystemMessage("Be brief."), HumanMessage("Beijing")]
    model = model_for(chat).bind_tools([get_weather], tool_choice="get_weather")
    for _ in range(2):
        chat.say('{"city": "Beijing"}')
        model.invoke(messages)
    assert chat.bodies[-1]["messages"][0]["content"].count("Reply in JSON") == 1
