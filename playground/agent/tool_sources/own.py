"""The owner's tools: the `@tool` functions of their files, and the tools of their MCP servers.

A source that is broken keeps the tools that it last had, so the choices in the page outlive a typing error.
A tool keeps its own name unless another has it too. Then every own tool of that name gets its source's name
in front, so that a name never passes from one tool to another.
"""

from __future__ import annotations

import logging
import re
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Protocol

from playground.agent.user_code.modules import load_module
from playground.agent.user_code.tracebacks import describe
from playground.refusal import Refusal
from playground.tools import TOOLS

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

LONGEST_NAME = 64  # providers take no more, and only the characters below
TOOL_NAME = re.compile(rf"[A-Za-z0-9_-]{{1,{LONGEST_NAME}}}")
PATIENCE_SECONDS = 10  # for a server that is starting when its tool is wanted

log = logging.getLogger(__name__)


class Source(Protocol):
    name: str  # a file's name, or a server's
    path: Path  # the Python file, or the config file
    tools: list[BaseTool]
    problem: Refusal | None
    starting: bool

    def refresh(self, retry: bool = False) -> None:
        """Bring the fields up to date, without waiting for a server. `retry` starts one that has failed."""


SOURCES: list[Source] = []


@dataclass(frozen=True)
class OwnTool:
    name: str  # as it is offered, which may differ from `tool.name`
    tool: BaseTool
    source: Source  # a `ToolFile`, or an `mcp_server.Server`

    @property
    def schema(self) -> dict[str, Any]:
        return schema_of(self.tool) | {"name": self.name}


class ToolFile:
    starting = False

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name
        self.tools: list[BaseTool] = []
        self.problem: Refusal | None = None
        self._module: ModuleType | None = None

    def refresh(self, retry: bool = False) -> None:
        try:
            if (module := load_module(self.path)) is not self._module:
                self.tools, self._module = self._tools_in(module), module
            self.problem = None
        except Refusal as refusal:
            self.problem = refusal

    def _tools_in(self, module: ModuleType) -> list[BaseTool]:
        from langchain_core.tools import BaseTool

        values = list(vars(module).values())
        values += [item for value in values if isinstance(value, list | tuple) for item in value]
        tools = list({id(value): value for value in values if isinstance(value, BaseTool)}.values())
        if not tools:
            raise Refusal("no_tools_in_file", file=self.name)
        names = Counter(tool.name for tool in tools)
        for tool in tools:
            if names[tool.name] > 1:
                raise Refusal("tool_named_twice", file=self.name, name=tool.name)
            try:
                schema_of(tool)
            except Exception as error:
                detail = describe(error).splitlines()[0]
                raise Refusal("no_tool_schema", file=self.name, name=tool.name, detail=detail) from error
        return tools


def add_tools_from(path: Path | str) -> None:
    """Offer the file's tools. A missing file is refused; any other fault is its `problem` until mended."""
    source = ToolFile(Path(path).expanduser().resolve())
    source.refresh()
    if source.problem and source.problem.code == "no_source":
        raise source.problem
    if all(other.path != source.path for other in SOURCES):
        SOURCES.append(source)
        log_new_names(source.path)


def own_tools() -> dict[str, OwnTool]:
    for source in SOURCES:
        source.refresh()
    found = [(source, tool) for source in SOURCES for tool in source.tools]
    claims = Counter(_legal(name).lower() for name in [*TOOLS, *(tool.name for _source, tool in found)])
    offered: dict[str, OwnTool] = {}
    for source, tool in found:
        name = _legal(tool.name)
        if claims[name.lower()] > 1 or not name.strip("_"):
            stem = name = _legal(f"{source.name.removesuffix('.py')[:20]}_{tool.name}")
            number = 1
            while claims[name.lower()]:
                number += 1
                name = f"{stem[: LONGEST_NAME - 5]}_{number}"
            claims[name.lower()] += 1
        offered[name] = OwnTool(name, tool, source)
    return offered


def may_have_more() -> bool:
    """Whether a name that is unknown now may belong to a source that cannot be asked."""
    for source in SOURCES:
        source.refresh()
    return any(source.starting or source.problem for source in SOURCES)


def find_tool(name: str) -> OwnTool | None:
    """The tool, ready to run. Refuses with the reason why its source, or its possible source, is not."""
    if not (found := own_tools().get(name)):
        for source in SOURCES:
            source.refresh(retry=True)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (starting := [s for s in SOURCES if s.starting]) and name not in own_tools():
            if time.monotonic() > deadline:
                raise Refusal("mcp_starting", server=starting[0].name, name=name)
            time.sleep(0.05)
        found = own_tools().get(name)
    if found and not isinstance(found.source, ToolFile):
        return found  # a server that has failed is started again by the call
    for source in [found.source] if found else SOURCES:
        if source.problem:
            raise source.problem.with_traceback(None)
    return found


def schema_of(tool: BaseTool) -> dict[str, Any]:
    from langchain_core.utils.function_calling import convert_to_openai_function

    return convert_to_openai_function(tool)


def log_new_names(path: Path) -> None:
    for name, own in own_tools().items():
        if own.source.path == path and name != own.tool.name:
            log.warning("The tool %r of %s is offered as %s.", own.tool.name, own.source.name, name)


def _legal(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:LONGEST_NAME]
