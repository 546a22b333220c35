"""An MCP tool's result as text, which is all that chat APIs take."""

import json
from typing import Any

from mcp import ClientSession
from mcp.types import (
    CallToolResult,
    ContentBlock,
    EmbeddedResource,
    ResourceLink,
    TextContent,
    TextResourceContents,
)


def give_text_only(session: ClientSession) -> None:
    """LangChain's adapter raises on audio and has no hook, so results are changed before it sees them."""
    call_tool = session.call_tool

    async def call(*args: Any, **options: Any) -> Any:
        result = await call_tool(*args, **options)
        return _as_text(result) if isinstance(result, CallToolResult) else result

    session.call_tool = call  # type: ignore[method-assign]


def _as_text(result: CallToolResult) -> CallToolResult:
    texts = [_text(block) for block in result.content]
    has_words = any(isinstance(block, TextContent) and block.text.strip() for block in result.content)
    if result.structured_content is not None and not has_words:
        texts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return result.model_copy(update={"content": [TextContent(text=text) for text in texts if text]})


def _text(block: ContentBlock) -> str:
    match block:
        case TextContent(text=text) | EmbeddedResource(resource=TextResourceContents(text=text)):
            return text
        case ResourceLink():
            about = f" ({block.description})" if block.description else ""
            return f"{block.title or block.name}: {block.uri}{about}"
        case EmbeddedResource():
            return f"[file left out: {block.resource.uri}]"
    return f"[{block.type} left out]"
