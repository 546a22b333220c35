"""A public server, started as a host would start it, and visitors who speak Streamlit's protocol."""

import asyncio

from tests.browser.serving import App
from tests.driving import HELLO, ONE_CITY
from tests.fakes.chat_server import FakeChat
from tests.protocol.visitor import Visitor


def lending(chat, **settings):
    settings |= {"MODE": "public", "LEND_MODELS": chat.model}
    return chat.environment | {f"PLAYGROUND_{name}": value for name, value in settings.items()}


async def errors_after(app, chat, questions, headers=None):
    """What a new visitor is told after asking."""
    async with Visitor(app.url, f"model={chat.model}", headers) as visitor:
        for question in questions:
            visitor.ask(question)
            await visitor.rest()
        return " ".join(visitor.errors).replace("\\", "")


def test_a_mistyped_passcode_setting_is_named_and_nothing_is_lent(tmp_path):
    with FakeChat() as chat, App(tmp_path, lending(chat, LEND_PASSWORD="open sesame")) as app:
        errors = asyncio.run(errors_after(app, chat, [HELLO]))
    for said in (errors, app.log.read_text()):
        assert "PLAYGROUND_LEND_PASSWORD. Did you mean PLAYGROUND_LEND_PASSCODE?" in said
    assert not chat.requests


def test_neither_a_new_token_nor_a_chosen_header_gets_an_address_more_calls(tmp_path):
    terms = {"LEND_CALLS_PER_VISITOR": "2", "LEND_CALLS_PER_DAY": "6"}
    with FakeChat() as chat, App(tmp_path, lending(chat, **terms)) as app:
        assert not asyncio.run(errors_after(app, chat, [HELLO, HELLO]))
        for headers in (None, {"X-Forwarded-For": "203.0.113.7"}):
            assert "your network address" in asyncio.run(errors_after(app, chat, [HELLO], headers))
    assert len(chat.requests) == 2


def test_behind_a_proxy_each_address_has_a_share_and_a_spent_budget_is_stated_once(tmp_path):
    terms = {"LEND_CALLS_PER_ADDRESS": "1", "PROXIES": "1"}

    async def statements(forwarded_for, *questions):
        async with Visitor(app.url, f"model={chat.model}", {"X-Forwarded-For": forwarded_for}) as visitor:
            for question in questions:
                visitor.ask(question)
                await visitor.rest()
            shown = [*visitor.find("alert"), *visitor.find("markdown")]
            return sum("calls on the host" in node.proto.body for node in shown)

    with FakeChat() as chat, App(tmp_path, lending(chat, **terms)) as app:
        assert asyncio.run(statements("203.0.113.7")) == 0
        assert asyncio.run(statements("203.0.113.7", ONE_CITY, HELLO)) == 1
        assert asyncio.run(statements("198.51.100.1, 203.0.113.7")) == 1
        assert asyncio.run(statements("203.0.113.8")) == 0
