from dataclasses import replace
from typing import Any

from playground.models.provider import CompatibleProvider
from playground.models.providers import deepseek, qwen
from playground.services import Service


class OpenAI(CompatibleProvider):
    def arguments(self, model: str, thinking: bool | None) -> dict[str, Any]:
        """Tutorials reach DeepSeek and Qwen through `OPENAI_BASE_URL`, and their rules still hold there."""
        for maker in (deepseek.PROVIDER, qwen.PROVIDER):
            if model.lower().startswith(maker.name):
                relayed = replace(maker, name=self.name, quirks={**maker.quirks, **self.quirks})
                return relayed.arguments(model, thinking)
        return super().arguments(model, thinking)


PROVIDER = OpenAI(
    name="openai",
    service=Service(
        "OpenAI",
        "https://api.openai.com/v1",
        ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        "OPENAI_API_KEY",
        key_optional_elsewhere=True,
        often_private=True,
    ),
    models=("gpt-5.4-mini", "gpt-6-luna"),
    lists_models="at_a_set_url",
    thinking_on={"reasoning_effort": "medium"},
    thinking_off={"reasoning_effort": "none"},
    thinks_in_forced_calls=True,
    quirks={"server_kind": "compatible"},
    price_list="openai",
)
