"""Prepares the checkpoint that a run goes on from, with the person's edit in it.

A run goes on from a copy, so that other branches never see its writes. But answers to interrupts, and
the progress of subgraphs, belong to a checkpoint's own tasks: a run that needs those resumes in place.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.types import StateSnapshot, StateUpdate

from playground.engine.agent import Graph
from playground.engine.messages import chat_in
from playground.engine.recorder import Recorder
from playground.engine.storage.checkpoints import Checkpointer
from playground.engine.topology import graph_at
from playground.trace.frame import Frame, unanswered
from playground.trace.log import Step, Task

Update = Callable[[Graph, list[BaseMessage]], dict[str, Any]]  # the graph is the step's own


@dataclass
class Fork:
    graph: Graph
    recorder: Recorder
    thread: str
    update: Update | None

    def address(self, checkpoint: str = "", namespace: str = "") -> RunnableConfig:
        named = {"checkpoint_id": checkpoint} if checkpoint else {}
        return {"configurable": {"thread_id": self.thread, "checkpoint_ns": namespace, **named}}

    async def prepare(self) -> None:
        frame, run = self.recorder.frame, self.recorder.run
        assert run.base
        config = self.address(run.base.checkpoint)
        if not frame.step.within:
            await (self._edit(config, frame, frame.step) if self.update else self._copy(config))
        elif run.started.change:
            config = await self._enter(await self._copy(config), frame.step)
            await (self._edit(config, frame, frame.step) if self.update else self._record(config))
        elif self.update:
            await self._edit_waiting_calls(frame)

    async def _record(self, config: RunnableConfig) -> StateSnapshot:
        snapshot = await self.graph.aget_state(config)
        place, tasks = snapshot.config["configurable"], {task.id: task.name for task in snapshot.tasks}
        self.recorder.checkpoint(place["checkpoint_ns"], place["checkpoint_id"], snapshot.values, tasks)
        return snapshot

    async def _copy(self, config: RunnableConfig) -> StateSnapshot:
        return await self._record(await self.graph.aupdate_state(config, None, as_node="__copy__"))

    async def _edit(self, config: RunnableConfig, frame: Frame, step: Step) -> None:
        """Written as if by the nodes that ran last, so that their routers choose again."""
        assert self.update
        ran = step if step.tasks else frame.step_before(step)
        assert ran
        first, *others = (node.rpartition(":")[2] for node in ran.nodes)
        namespace = config["configurable"]["checkpoint_ns"]
        snapshot = await (self._record if namespace else self.graph.aget_state)(config)
        values = self.update(graph_at(self.graph, step.group), chat_in(snapshot.values) or [])
        updates = [StateUpdate(values, first), *(StateUpdate({}, node) for node in others)]
        config = await self.graph.abulk_update_state(config, [updates])
        self.recorder.start_step([], namespace)
        await self._record(config)

    async def _enter(self, outermost: StateSnapshot, step: Step) -> RunnableConfig:
        """Copy the state after an inner step to the new task that will run its subgraph.

        LangGraph would start that subgraph afresh, since a copy's tasks have new ids.
        """
        tasks: list[Task] = []
        states = [step.state]
        while step.within:
            tasks.insert(0, step.within)
            step = step.within.step
            states.insert(0, step.before)
        saver, snapshot, path = self.graph.checkpointer, outermost, []
        assert isinstance(saver, Checkpointer)
        for task, state in zip(tasks, states[1:], strict=True):
            new = snapshot.tasks[task.step.tasks.index(task)]
            path.append(f"{new.name}:{new.id}")
            assert state
            old = await saver.aget_tuple(self.address(state.checkpoint, state.namespace))
            place = self.address(namespace="|".join(path))
            await saver.aput(place, old.checkpoint, old.metadata, old.checkpoint["channel_versions"])
            snapshot = await self._record(place)
        return place

    async def _edit_waiting_calls(self, frame: Frame) -> None:
        run = self.recorder.run
        assert run.base
        edited = {id for id, decision in run.started.decisions.items() if decision.verdict == "edit"}
        await self._record(self.address(run.base.checkpoint))
        for state in frame.open_states:
            config = self.address(state.checkpoint, state.namespace)
            await self._record(config)
            if edited.intersection(call.id for call in unanswered(frame.branch.trace.messages_in(state))):
                steps = (s for s in reversed(frame.turn) if s.after and s.after.messages == state.messages)
                await self._edit(config, frame, next(steps))
