"""Prepares the checkpoint that a run goes on from, with the person's edit in it.

A step that was begun resumes in place, where LangGraph keeps what its finished tasks wrote. Any other
run goes on from a copy, so that branches never see each other's writes. A copy's tasks have new ids,
so whatever must not run again is handed over to them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any
from uuid import UUID

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, PregelTask, StateSnapshot, StateUpdate

from playground.engine.agent import Graph
from playground.engine.messages import chat_in
from playground.engine.recorder import Recorder
from playground.engine.routes import SENDS, commanded
from playground.engine.storage.checkpoints import ANSWERS, NOT_OUTPUT
from playground.engine.topology import graph_at
from playground.refusal import Refusal
from playground.trace.branch import Branch
from playground.trace.events import END, START, Change, StateSaved
from playground.trace.frame import unanswered
from playground.trace.log import Step, Trace

Update = Callable[[Graph, list[BaseMessage]], dict[str, Any]]  # the graph is the step's own
NO_TASK = str(UUID(int=0))


@dataclass
class Fork:
    graph: Graph
    recorder: Recorder
    thread: str
    update: Update | None = None
    forgets_answers: bool = False  # so that the step's nodes ask again

    def address(self, checkpoint: str = "", namespace: str = "") -> RunnableConfig:
        named = {"checkpoint_id": checkpoint} if checkpoint else {}
        return {"configurable": {"thread_id": self.thread, "checkpoint_ns": namespace, **named}}

    def _address_of(self, state: StateSaved) -> RunnableConfig:
        return self.address(state.checkpoint, state.namespace)

    async def prepare(self) -> None:
        step, run = self.recorder.frame.step, self.recorder.run
        assert run.base
        base = self._address_of(run.base)
        if run.started.change and step.within:
            latest = self._address_of(_last_attempt(self.recorder.trace, run.started.change, step))
            inside = await self._hand_over(base, await self._copy(base), _states_down_to(step), latest)
            if self.update:
                await self.record(await self._edit(inside, step))
        elif run.started.change:
            await self.record(await self._edit(base, step) if self.update else await self._copy(base))
        elif self.forgets_answers:
            await self._hand_over(base, await self._copy(base))
        elif self.update:
            await self._edit_waiting_calls(base)
        elif not (step.within or run.open_tasks):
            await self.record(await self._copy(base))

    async def record(self, config: RunnableConfig) -> StateSnapshot:
        snapshot = await self.graph.aget_state(config)
        place, tasks = snapshot.config["configurable"], {task.id: task.name for task in snapshot.tasks}
        self.recorder.checkpoint(place["checkpoint_ns"], place["checkpoint_id"], snapshot.values, tasks)
        return snapshot

    async def _copy(self, config: RunnableConfig) -> RunnableConfig:
        return await self.graph.aupdate_state(config, None, as_node="__copy__")

    async def _edit(self, config: RunnableConfig, step: Step) -> RunnableConfig:
        """Written as if by the nodes that ran last, so that their routers choose again."""
        assert self.update
        ran = step if step.tasks else self.recorder.frame.step_before(step)
        assert ran
        nodes = [node.rpartition(":")[2] for node in ran.nodes]
        before = await self.graph.aget_state(config)
        graph = graph_at(self.graph, step.group)
        values = self.update(graph, chat_in(before.values) or [])
        if isinstance(graph, CompiledStateGraph):
            sends = (await self.saver.aget_tuple(config)).checkpoint["channel_values"].get(SENDS, ())
            due = [*sends, *(task.name for task in before.tasks if task.path[0] == "__pregel_pull")]
            config = await self.write(config, graph, nodes, values, due, before.values)
        else:
            config = await self.graph.abulk_update_state(config, [[StateUpdate(values, n) for n in nodes]])
            if before.tasks and not (await self.graph.aget_state(config)).tasks and _is_result(values):
                raise Refusal("remote_handoff_edit")
        self.recorder.start_step([], config["configurable"]["checkpoint_ns"])
        return config

    async def write(
        self,
        config: RunnableConfig,
        graph: Graph,
        nodes: Sequence[str],
        values: dict[str, Any],
        due: Sequence[Any],
        old: Any = None,
    ) -> RunnableConfig:
        """Update the state as `nodes`. Of what was `due` to run next, the choices of a `Command` stand."""
        goto = commanded(graph.builder, nodes, due, old or {}, values)
        steps: list[list[tuple[Any, str]]] = [[(Command(update=values, goto=goto), nodes[0])]]
        if len(nodes) > 1:  # a router sees only its own node's part of an update
            steps.append([(Command(goto=goto if node == nodes[0] else ()), node) for node in nodes])
        elif nodes[0] == START and not values.keys() <= set(
            graph.builder.schemas[graph.builder.input_schema]
        ):
            # START writes only the keys of the input schema. Clearing a state applies the writes of no task.
            config = await self._copy(config) if old else await self.graph.aupdate_state(config, {}, START)
            await self.saver.aput_writes(config, list(values.items()), NO_TASK)
            steps = [[(None, END)], [({}, START)]]
        return await self.graph.abulk_update_state(
            config, [[StateUpdate(*u) for u in step] for step in steps]
        )

    async def _edit_waiting_calls(self, base: RunnableConfig) -> None:
        frame, decisions = self.recorder.frame, self.recorder.run.started.decisions
        edited = {id for id, decision in decisions.items() if decision.verdict == "edit"}
        states = frame.open_states
        if frame.step.within:
            await self.record(base)
        for state in states:
            await self.record(config := self._address_of(state))
            if edited.intersection(call.id for call in unanswered(frame.branch.trace.messages_in(state))):
                steps = (s for s in reversed(frame.turn) if s.after and s.after.messages == state.messages)
                await self._hand_over(config, await self._edit(config, next(steps)))

    @property
    def saver(self) -> Any:
        return self.graph.checkpointer

    async def _hand_over(
        self,
        old: RunnableConfig,
        new: RunnableConfig,
        entered: Sequence[StateSaved] = (),
        latest: RunnableConfig | None = None,
    ) -> RunnableConfig:
        """Give the tasks after `new` the progress of those after `old`, or after its `latest` copy.

        The subgraphs that lead down to a branch's start go back to the states in `entered` instead.
        Returns the innermost of those.
        """
        if not isinstance(self.graph, CompiledStateGraph):  # a server hands nothing over
            await self.record(new)
            return new
        saved = await self.saver.aget_tuple(latest := latest or old)
        self.recorder.origins[new["configurable"]["checkpoint_id"]] = saved.checkpoint["id"]
        dropped = set(NOT_OUTPUT) - (set() if self.forgets_answers else {ANSWERS})
        unfinished: list[tuple[PregelTask, PregelTask, Sequence[StateSaved]]] = []
        tasks = [(await self.graph.aget_state(each)).tasks for each in (old, latest, new)]
        for first, last, task in _matched(tasks):
            if entered and _leads_to(first, old, entered[0]):
                unfinished.append((first, task, entered))
                continue
            writes = [
                write for id, *write in saved.pending_writes if id == last.id and write[0] not in dropped
            ]
            await self.saver.aput_writes(new, writes, task.id)
            if all(channel == ANSWERS for channel, _value in writes):
                unfinished.append((last, task, ()))
        await self.record(new)

        innermost = new
        for before, after, states in unfinished:
            inside = await self._hand_over_subgraph(_namespace(old, before), _namespace(new, after), states)
            innermost = inside or innermost
        return innermost

    async def _hand_over_subgraph(
        self, old: str, new: str, entered: Sequence[StateSaved]
    ) -> RunnableConfig | None:
        """For each call that one task made of a subgraph. LangGraph numbers those after the first."""
        for suffix in (f"|{number}" if number else "" for number in count()):
            if entered and entered[0].namespace == old + suffix:
                break
            if not (saved := await self.saver.aget_tuple(self.address(namespace=old + suffix))):
                break
            await self._hand_over(saved.config, await self._move(saved.config, new + suffix))
        if not entered:
            return None
        state, *deeper = entered
        config = self._address_of(state)
        # A subgraph that keeps its own memory has one namespace for all tasks.
        copy = await (
            self._move(config, new + suffix) if state.namespace.startswith(old) else self._copy(config)
        )
        if deeper:
            return await self._hand_over(config, copy, deeper)
        await self.record(copy)
        return copy

    async def _move(self, config: RunnableConfig, namespace: str) -> RunnableConfig:
        """Put a checkpoint in another namespace. A `DeltaChannel` needs its ancestors' writes there too."""
        saved = await self.saver.aget_tuple(config)
        place = self.address(namespace=namespace)
        if saved.parent_config and saved.metadata.get("counters_since_delta_snapshot"):
            place = await self._move(saved.parent_config, namespace)
            writes = (await self.saver.aget_tuple(saved.parent_config)).pending_writes
            for task in dict.fromkeys(id for id, *_write in writes):
                await self.saver.aput_writes(place, [write for id, *write in writes if id == task], task)
        versions = saved.checkpoint["channel_versions"]
        moved: RunnableConfig = await self.saver.aput(place, saved.checkpoint, saved.metadata, versions)
        return moved


def _states_down_to(step: Step) -> list[StateSaved]:
    """The state of each subgraph around an inner step, outermost first, and last the one after the step."""
    states = [step.state]
    while step.within and (step := step.within.step).within:
        states.insert(0, step.before)
    return [state for state in states if state]


def _last_attempt(trace: Trace, change: Change, step: Step) -> StateSaved:
    """The state from which the original branch last took the outermost step around an inner one."""
    steps = Branch(trace, trace.runs[change.original]).steps
    for later in steps[steps.index(step) :]:
        step = later if later.within or later.is_work else step
        if not later.within:
            break
    assert step.outermost.before
    return step.outermost.before


def _namespace(config: RunnableConfig, task: PregelTask) -> str:
    return f"{config['configurable']['checkpoint_ns']}|{task.name}:{task.id}".removeprefix("|")


def _leads_to(task: PregelTask, config: RunnableConfig, state: StateSaved) -> bool:
    return state.namespace.startswith(_namespace(config, task)) or (
        state.namespace.rpartition("|")[2] == task.name
    )


def _matched(copies: Sequence[Sequence[PregelTask]]) -> Iterator[tuple[PregelTask, ...]]:
    """The same task in each copy. A node's tasks keep the order of their `Send`s, but nodes keep none."""
    for node in dict.fromkeys(task.name for task in copies[0]):
        yield from zip(*([task for task in tasks if task.name == node] for tasks in copies), strict=False)


def _is_result(values: dict[str, Any]) -> bool:
    return any(getattr(message, "type", "") == "tool" for message in values.get("messages", ()))
