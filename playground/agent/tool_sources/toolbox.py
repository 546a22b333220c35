"""The tools of a setup, built for one person."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function

from playground.agent.borrowing import Borrowing
from playground.agent.tool_sources.guarded import guarded
from playground.agent.tool_sources.mocks import checked_mocks
from playground.agent.tool_sources.own import find_tool, own_tools
from playground.keys import SERVICES, Keyring
from playground.refusal import Refusal
from playground.storage.owners import LOCAL_OWNER
from playground.storage.store import Store
from playground.tools import TOOLS, build_tool, mock
from playground.trace.events import Mock, Setup
from playground.uploads.folder import Uploads

# Drawing a graph or a tool's form calls nothing, so any key will do.
NO_KEYS = Keyring(typed_keys=dict.fromkeys(SERVICES, "unused"))


def tools_to_run(
    setup: Setup, keyring: Keyring, store: Store, conversation: str, owner: str, borrowing: Borrowing | None
) -> list[BaseTool]:
    workspace, uploads = store.workspace(conversation), Uploads(store.folder, owner).in_use()

    def build(name: str) -> BaseTool:
        if borrowing and name in borrowing.tools:
            return borrowing.tool(name, workspace)
        if name in TOOLS:
            return build_tool(name, keyring, workspace, uploads)
        return _added_tool(name, setup, keyring, owner)

    return list(map(build, dict.fromkeys(setup.tools)))


def _mock_tool(written: Mock) -> BaseTool:
    return mock.build(**checked_mocks([written])[0].model_dump())


def _added_tool(name: str, setup: Setup, keyring: Keyring, owner: str) -> BaseTool:
    """A mock comes first, so what a link shows as a mock never runs the owner's tool of that name."""
    mocks = {each.name: each for each in setup.mocks}
    if name in mocks:
        return _mock_tool(mocks[name])
    if owner == LOCAL_OWNER and (own := find_tool(name)):
        return guarded(own, setup.graph, keyring.redact)
    known = [*TOOLS, *(own_tools() if owner == LOCAL_OWNER else ()), *mocks]
    raise Refusal("unknown_tool", name=name, known=", ".join(known))


def tools_to_draw(setup: Setup) -> list[BaseTool]:
    """Enough to build the graph and read its shape. They are never called."""
    return [
        build_tool(name, NO_KEYS, Path()) if name in TOOLS else mock.build(name, "", {}, "")
        for name in dict.fromkeys(setup.tools)
    ]


def tool_schema(
    name: str, mocks: Sequence[Mock] = (), owner: str = "", uploads: Path | None = None
) -> dict[str, Any]:
    """A tool's description and parameters, as models get them. Empty for an unknown tool."""
    if name in TOOLS:
        return convert_to_openai_function(build_tool(name, NO_KEYS, Path(), uploads))
    for each in mocks:
        if each.name == name:
            return convert_to_openai_function(_mock_tool(each))
    own = own_tools().get(name) if owner == LOCAL_OWNER else None
    return own.schema if own else {}
