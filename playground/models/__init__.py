"""The registry of models, named `provider:model`.

Pickers import this on every page load, so LangChain is imported only when a model is built.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from playground.keys import Keyring
from playground.loop import gather_seconds
from playground.refusal import Refusal

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel


@dataclass(frozen=True)
class Provider:
    models: tuple[str, ...]  # suggestions for the picker, best default first
    thinking_on: Mapping[str, Any]  # request fields
    thinking_off: Mapping[str, Any]
    wants_reasoning_back: bool = False
    thinks_in_forced_calls: bool = True  # False: a call cannot be forced while it thinks


PROVIDERS = {
    "deepseek": Provider(
        ("deepseek-flash", "deepseek-v4-pro"),
        thinking_on={"thinking": {"type": "enabled"}},
        thinking_off={"thinking": {"type": "disabled"}},
        wants_reasoning_back=True,
        thinks_in_forced_calls=False,
    ),
    "qwen": Provider(
        ("qwen-plus",),
        thinking_on={"enable_thinking": True},
        thinking_off={"enable_thinking": False},
        thinks_in_forced_calls=False,
    ),
    "openai": Provider(
        ("gpt-5.4-mini", "gpt-6-luna"),
        thinking_on={"reasoning_effort": "medium"},
        thinking_off={"reasoning_effort": "none"},
    ),
    "ollama": Provider(
        ("qwen3:8b",),
        thinking_on={"reasoning_effort": "medium"},
        thinking_off={"reasoning_effort": "none"},
        wants_reasoning_back=True,
        thinks_in_forced_calls=False,
    ),
    "llamacpp": Provider(
        ("default",),  # a server with one model answers to any name
        thinking_on={"chat_template_kwargs": {"enable_thinking": True}},
        thinking_off={"chat_template_kwargs": {"enable_thinking": False}},
        wants_reasoning_back=True,
        thinks_in_forced_calls=False,
    ),
}

KEYLESS = ("demo", "human")
RETIRED = {"deepseek-chat": "off", "deepseek-reasoner": "on"}  # with the thinking that each stood for
SUCCESSOR = "deepseek:deepseek-flash"


def model_choices(served: Mapping[str, Sequence[str]] = {}) -> list[str]:
    """What a server says that it has comes first, in place of the suggestions for it."""
    suggested = {name: provider.models for name, provider in PROVIDERS.items() if name not in served}
    offered = {**served, **suggested}
    return [*KEYLESS, *(f"{name}:{model}" for name, models in offered.items() for model in models)]


def normalise(name: str) -> str:
    """The `provider:model` spelling of what someone typed. Refuses unknown and retired names."""
    name = name.strip().replace("：", ":")
    if name.lower() in KEYLESS:
        return name.lower()
    provider, _, model = (part.strip() for part in name.partition(":"))
    provider = provider.lower()
    if provider not in PROVIDERS:
        provider, model = _owner_of(name.lower()), name.lower()
    if provider == "deepseek" and model.lower() in RETIRED:
        raise Refusal("retired_model", name=model, successor=SUCCESSOR, thinking=RETIRED[model.lower()])
    if not provider or not model:
        raise Refusal("unknown_model", name=name, providers=", ".join(PROVIDERS))
    return f"{provider}:{model}"


def provider_of(name: str) -> str | None:
    """None for the models that call no service."""
    provider = normalise(name).partition(":")[0]
    return None if provider in KEYLESS else provider


def build_model(
    name: str,
    keyring: Keyring,
    *,
    temperature: float | None = None,
    thinking: bool | None = None,
    max_tokens: int | None = None,
    pace: float = 0.0,
    stall_seconds: float = 90.0,
    reply_seconds: float = 900.0,
    steady_messages: bool = False,
    on_request: Callable[[dict[str, Any]], None] | None = None,
) -> BaseChatModel:
    """A setting of None is left to the provider. `pace` is for the demo model alone."""
    name = normalise(name)
    if name == "demo":
        from playground.models.demo import DemoModel

        return DemoModel(pace=pace)
    if name == "human":
        from playground.models.human import HumanModel

        return HumanModel()

    service, _, model = name.partition(":")
    endpoint = keyring.endpoint(service)
    provider = PROVIDERS[_dialect(service, model)]
    switch = {True: provider.thinking_on, False: provider.thinking_off, None: None}[thinking]

    from pydantic import SecretStr

    from playground.models.chat import CompatibleChat

    return CompatibleChat(
        model=model,
        base_url=endpoint.url,
        api_key=SecretStr(endpoint.key),
        provider=service,
        temperature=temperature,
        max_tokens=max_tokens,
        extra_body=switch,
        forced_call_body={} if provider.thinks_in_forced_calls else provider.thinking_off,
        return_reasoning=provider.wants_reasoning_back,
        stall_seconds=stall_seconds,
        reply_seconds=reply_seconds,
        steady_messages=steady_messages,
        on_request=on_request,
        gather_seconds=gather_seconds,
    )


def _owner_of(model: str) -> str:
    if model in RETIRED:
        return "deepseek"
    return next((name for name, provider in PROVIDERS.items() if model in provider.models), "")


def _dialect(service: str, model: str) -> str:
    """Tutorials reach DeepSeek and Qwen through `OPENAI_BASE_URL`, and their rules still hold there."""
    if service != "openai":
        return service
    return next((name for name in ("deepseek", "qwen") if model.lower().startswith(name)), service)
