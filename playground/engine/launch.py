"""Everything that one run needs, put together and checked before the run leaves a mark."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from playground.agent.budget import Budget, budget_of
from playground.agent.build import build_graph, built_shape, explain
from playground.agent.graph_sources.registry import find_graph
from playground.agent.graph_sources.source import GraphSource
from playground.agent.inputs import graph_input
from playground.agent.messages import plain
from playground.agent.shape import Shape
from playground.agent.tool_sources.toolbox import switched_off, tools_to_run
from playground.engine.caller import Caller
from playground.hosting.queue import Ticket
from playground.hosting.secrets import remember, without_secrets
from playground.refusal import Refusal
from playground.storage.store import Store
from playground.trace import events as ev
from playground.trace.branch import Branch
from playground.trace.frame import Frame
from playground.trace.log import Run, Trace
from playground.uploads.folder import Uploads


@dataclass
class Launch:
    setup: ev.Setup
    source: GraphSource
    graph: Any
    shape: Shape
    caller: Caller
    budget: Budget | None = None
    input: Any = None  # in place of the question
    ticket: Ticket | None = None  # a script's run waits in no line
    check_room: Callable[[], None] = lambda: None  # refuses once the person's storage is full

    def __post_init__(self) -> None:
        keys, typed = self.shape.context, self.caller.contexts.get(self.setup.graph, {})
        given = self._given = self.caller.context or keys.parse(typed)
        self.context: Any = keys.read(given, "context") if keys.fields or given else None
        if self.source.runs_users_code:
            remember({name: field.get("default") for name, field in keys.fields.items()})
            remember(given)

    def check(self, trace: Trace, facts: Mapping[str, Any]) -> None:
        """`facts` are those of the run that is about to start."""
        if self.budget:
            self.budget.check_question(facts.get("question") or _asked(trace.runs[facts["parent"]]))
        if "question" in facts:
            graph_input(self.shape.inputs, facts["question"])
        if self.shape.is_fixed and any(d.verdict == "reject" for d in facts.get("decisions", {}).values()):
            branch = Branch(trace, trace.runs[facts["parent"]])
            due = {node for state in Frame(branch, branch.last).open_states for node in state.next}
            for node in self.shape.topology.nodes:
                if node.kind == "tool" and node.id in due - self.shape.tool_nodes:
                    raise Refusal("cannot_reject", node=node.id)

    def fault(self, error: BaseException) -> ev.Fault:
        person = self.caller.person
        shown = person.told(error) if isinstance(error, Refusal) else error
        fault = explain(shown, self.setup, person.keyring, self.budget)
        detail = fault.facts.get("detail")
        if not self.source.runs_users_code or not isinstance(detail, str):
            return fault
        context = plain(self.context)
        for named in (os.environ, self._given, context if isinstance(context, dict) else {}):
            detail = without_secrets(detail, named)
        return ev.Fault(code=fault.code, facts=fault.facts | {"detail": detail})


def prepare(
    caller: Caller,
    setup: ev.Setup,
    decisions: Mapping[str, ev.Decision],
    on_request: Callable[[dict[str, Any]], None],
    store: Store,
    conversation: str,
    after: Frame | None,
) -> Launch:
    """`after` is the step that the run goes on from, unless it asks a question."""
    person = caller.person
    source, budget = find_graph(setup.graph, person), None
    if graph := source.fixed_graph():
        blank = {"model": "", "tools": (), "system_prompt": "", "descriptions": {}, "mocks": ()}
        setup, shape = setup.model_copy(update=blank), source.fixed_shape(setup.graph, graph)
    else:
        if budget := budget_of(person, setup):
            setup = budget.setup
        uploads = Uploads(store.folder, person.id).in_use()
        tools = tools_to_run(setup, person, store.workspace(conversation), uploads, decisions, budget)
        build = partial(
            build_graph,
            setup,
            person.keyring,
            pace=caller.pace,
            on_request=on_request,
            budget=budget,
        )
        shape = built_shape(setup.graph, graph := build(tools))
        if after and _missing(
            after.topology.nodes, shape
        ):  # as `create_agent` with no tools has no tool node
            earlier = dict.fromkeys(name for run in after.step.run.turn for name in run.setup.tools)
            off = switched_off((name for name in earlier if name not in setup.tools), setup, decisions)
            shape = built_shape(setup.graph, graph := build([*tools, *off]))
    due = {node for state in after.open_states for node in state.next} if after else set()
    if after and (gone := _missing([node for node in after.topology.nodes if node.id in due], shape)):
        raise Refusal("node_gone", node=gone[0])
    return Launch(setup, source, graph, shape, caller, budget)


def _missing(nodes: Sequence[ev.Node], shape: Shape) -> list[str]:
    present = {node.id for node in shape.topology.nodes}
    return [node.id for node in nodes if node.id not in present]


def _asked(run: Run) -> str:
    return [*run.turn][-1].started.question
