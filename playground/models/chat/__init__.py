"""One chat model for DeepSeek, Qwen, OpenAI, Ollama, llama.cpp and any server that speaks their protocol.

ChatDeepSeek turns messages and tools into a request. Sending it and reading the stream are done here,
because the stock client adds credentials from the environment, follows redirects, waits for ever on
keep-alives, and completes cut-off tool arguments by guessing.

    model = CompatibleChat(
        model="deepseek-flash", base_url="https://api.deepseek.com", api_key=key, return_reasoning=True
    )

The package is exported with a learner's graph, so it imports nothing else of the playground's.

    client    the chat model: settings, the connection, retries
    history   mend the messages that a strict server would refuse
    request   fit the request to what the server accepts
    stream    read the response
    calls     assemble tool calls from their pieces
    errors    what is raised, and the server's words in it
"""

from .client import CompatibleChat
from .errors import ServiceError

__all__ = ["CompatibleChat", "ServiceError"]
