"""The `@tool` functions of one of the owner's Python files, which is read again whenever it is saved."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from playground.agent.export_part import TEMPLATES, Part
from playground.agent.tool_sources.source import OfferedTool, Option, ToolSource, schema_of
from playground.agent.user_code.modules import load_module
from playground.agent.user_code.tracebacks import describe
from playground.refusal import Refusal

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool


class ToolFile(ToolSource):
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name
        self._module: ModuleType | None = None

    @property
    def version(self) -> object:
        return self._module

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

    def export(self, tool: OfferedTool, uploads: Path | None, others: list[Part]) -> Part:
        if self.problem:
            raise self.problem.with_traceback(None)
        taken = {name for part in others for name, path in part.files.items() if path != self.path}
        module = re.sub(r"\W", "_", self.path.stem).strip("_").lower() or "tools"
        while f"own_tools/{module}.py" in taken:
            module += "_2"
        return Part(
            '{each["name"]: partial(own.build, **each) for each in SETTINGS["own_tools"]}',
            (("functools", "partial"), ("tools", "own")),
            {f"own_tools/{module}.py": self.path, "tools/own.py": TEMPLATES / "own.py.txt"},
            repeatable=False,
            setting=("own_tools", {"name": tool.name, "module": module, "tool": tool.own_name}),
            users_file=self.path,
        )


def open_file(path: Path) -> list[ToolSource]:
    """A missing file is refused. Any other fault is the source's `problem` until it is mended."""
    source = ToolFile(path)
    source.refresh()
    if source.problem and source.problem.code == "no_source":
        raise source.problem
    return [source]


OPTION = Option("--tools-from", "A file of @tool functions.", open_file, can_export=True)
