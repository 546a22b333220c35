"""Everything that one run needs, put together and checked before the run leaves a mark."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from playground.engine.agent import build_graph, explain
from playground.engine.borrowing import Borrowing, borrow
from playground.engine.caller import Caller
from playground.engine.inputs import graph_input
from playground.engine.messages import plain
from playground.engine.own_graph import Shape, fixed_graph, fixed_shape, shape_of
from playground.engine.storage.checkpoints import Checkpointer
from playground.engine.storage.memories import Memories
from playground.engine.storage.store import Store
from playground.engine.toolbox import tools_to_run
from playground.engine.visitors import LOCAL_OWNER, for_visitor
from playground.graphs import GRAPHS
from playground.own import OWN
from playground.own.remote import Served
from playground.own.secrets import without_secrets
from playground.refusal import Refusal
from playground.trace import events as ev
from playground.trace.branch import Branch
from playground.trace.frame import Frame
from playground.trace.log import Trace


@dataclass
class Launch:
    setup: ev.Setup
    graph: Any
    shape: Shape
    caller: Caller
    owner: str
    borrowing: Borrowing | None = None
    input: Any = None  # in place of the question

    def __post_init__(self) -> None:
        keys, given = self.shape.context, self.caller.context
        self.context: Any = keys.read(given, "context") if keys.fields or given else None

    def attach(self, checkpointer: Checkpointer, memories: Memories) -> None:
        """An own graph keeps its store, which may hold data or an index. No graph keeps its checkpointer."""
        if isinstance(self.graph, Served):
            from playground.engine.remote import Remote

            self.graph = Remote(self.graph)
            return
        store = self.graph.store if self.setup.graph in OWN and self.graph.store else memories
        self.graph = self.graph.copy({"checkpointer": checkpointer, "store": store})

    def check(self, trace: Trace, facts: Mapping[str, Any]) -> None:
        """`facts` are those of the run that is about to start."""
        if self.borrowing:
            self.borrowing.check_question(facts.get("question") or _asked(trace, facts["parent"]))
        if "question" in facts:
            graph_input(self.shape.inputs, facts["question"])
        if self.shape.is_fixed and any(d.verdict == "reject" for d in facts.get("decisions", {}).values()):
            branch = Branch(trace, trace.runs[facts["parent"]])
            due = {node for state in Frame(branch, branch.last).open_states for node in state.next}
            for node in self.shape.topology.nodes:
                if node.kind == "tool" and node.id in due - self.shape.tool_nodes:
                    raise Refusal("cannot_reject", node=node.id)

    def fault(self, error: BaseException) -> ev.Fault:
        shown = for_visitor(error) if isinstance(error, Refusal) and self.owner != LOCAL_OWNER else error
        fault = explain(shown, self.setup, self.caller.keyring, self.borrowing)
        detail = fault.facts.get("detail")
        if self.setup.graph in GRAPHS or not isinstance(detail, str):
            return fault
        context = plain(self.context)
        for named in (os.environ, self.caller.context, context if isinstance(context, dict) else {}):
            detail = without_secrets(detail, named)
        return ev.Fault(code=fault.code, facts=fault.facts | {"detail": detail})


def prepare(
    caller: Caller,
    setup: ev.Setup,
    decisions: Mapping[str, ev.Decision],
    on_request: Callable[[dict[str, Any]], None],
    store: Store,
    conversation: str,
    owner: str,
) -> Launch:
    if setup.graph in OWN and owner != LOCAL_OWNER:
        raise Refusal("unknown_graph", name=setup.graph, known=", ".join(GRAPHS))
    borrowing = None
    if graph := fixed_graph(setup.graph):
        blank = {"model": "", "tools": (), "system_prompt": "", "descriptions": {}, "mocks": ()}
        setup, shape = setup.model_copy(update=blank), fixed_shape(setup.graph, graph)
    else:
        if borrowing := borrow(caller.loan, setup, caller.keyring):
            setup = borrowing.setup
        tools = tools_to_run(setup, caller.keyring, store, conversation, owner, borrowing)
        graph = build_graph(setup, caller.keyring, tools, decisions, caller.pace, on_request, borrowing)
        shape = shape_of(setup.graph, graph)
    return Launch(setup, graph, shape, caller, owner, borrowing)


def _asked(trace: Trace, run: int) -> str:
    """The question that a run is answering."""
    while (started := trace.runs[run].started).action != "ask" and started.parent is not None:
        run = started.parent
    return started.question
