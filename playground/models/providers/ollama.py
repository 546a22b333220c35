from playground.i18n import N_
from playground.models.provider import CompatibleProvider
from playground.services import Service

URL = "http://localhost:11434/v1"

PROVIDER = CompatibleProvider(
    name="ollama",
    service=Service("Ollama", URL, ("OLLAMA_BASE_URL",), often_private=True, is_local=True, api_path="/v1"),
    models=("qwen3:8b",),
    lists_models="always",
    thinking_on={"reasoning_effort": "medium"},
    thinking_off={"reasoning_effort": "none"},
    quirks={"server_kind": "local", "return_reasoning": True, "reasoning_field": "reasoning"},
    wordings={
        "model_too_big": "requires more system memory|cudaMalloc failed",
        "unparsed_call": "error parsing tool call",
        "no_thinking": "does not support thinking",
    },
    advice={
        "no_thinking": N_(
            "{model} has no thinking mode. Under Settings, leave Thinking at the provider's default,"
            " then ask again."
        ),
    },
)
