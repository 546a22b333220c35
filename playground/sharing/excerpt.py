"""One branch, recorded afresh without what a link should not carry.

Left out are the other branches, source code, checkpoint ids, any URL or path in an error, and those replies
and answers that the graph did not keep in its state.
"""

import re
from collections.abc import Collection, Mapping
from itertools import groupby
from typing import Any

from playground.sharing.recording import Recording
from playground.trace import events as ev
from playground.trace.frame import Frame
from playground.trace.log import Run, Step, Trace

URL = re.compile(r"\w{1,9}://\S+")
ROOT = r"(?:[A-Za-z]:[\\/]|\\\\\w|~?/[\w.-]+/)"
QUOTED = rf"(?<=['\"]){ROOT}[^'\"\n]*"
BARE = rf"(?<![\w/.\\-]){ROOT}(?:[^'\"\n:,]*[\\/])?[^\s'\"]*"  # a folder's name may have spaces
PATH = re.compile(f"{QUOTED}|{BARE}")


def excerpt(frame: Frame, positions: range) -> Recording:
    """`positions` are whole turns of the frame's branch."""
    branch = frame.branch
    before = branch.steps[positions.start].before
    earlier = {message.id for message in branch.trace.messages_in(before)}
    copier = _Copier(branch.trace, earlier, branch.trace.values_in(before))
    for run, group in groupby(positions, lambda position: branch.steps[position].run):
        own = list(group)
        copier.copy(run, [branch.steps[position] for position in own], branch.endings.get(own[-1], run))
    position = min(max(frame.position, positions.start), positions[-1]) - positions.start
    return Recording(copier.trace, 0, position, partial=bool(earlier))


class _Copier:
    def __init__(self, original: Trace, earlier: Collection[str], inherited: Mapping[str, Any]) -> None:
        self.trace = Trace()
        self._original, self._earlier, self._inherited = original, earlier, inherited
        self._ids: dict[str, str] = {}  # LangChain's long random ids do not compress

    def copy(self, run: Run, steps: list[Step], closing: Run) -> None:
        nodes = tuple(node.model_copy(update={"source": None}) for node in run.topology.nodes)
        parent = self.trace.runs[-1] if self.trace.runs else None
        place: dict[str, Any] = {
            "graph": self.trace.add_graph(run.topology.model_copy(update={"nodes": nodes})),
            "parent": parent and parent.number,
            "parent_steps": len(parent.steps) if parent else 0,
            "parent_inner": 0,
            "time": round(run.started.time, 2),
            "change": None,
            "answers": {},
        }
        self.trace.append(run.started.model_copy(update=place))
        for step in dict.fromkeys(step.outermost for step in steps):
            self._copy_step(step, set(steps))
        ended = closing.ended or ev.RunEnded(outcome="stopped", at=0)
        self.trace.append(ended.model_copy(update={"fault": ended.fault and _discreet(ended.fault)}))

    def _copy_step(self, step: Step, kept: set[Step], within: int | None = None) -> None:
        """A step that is not kept is only begun, to hold those inside it that are."""
        trace, run = self.trace, self.trace.runs[-1]
        is_first = step.within and within is not None and not run.tasks[within].state
        if is_first and step.within and step.before and step.before is not step.within.step.before:
            self._copy_state(step.before, resumes=within)
        first, place = len(run.tasks), None if within is None else len(run.inner)
        trace.append(ev.StepStarted(nodes=tuple(task.node for task in step.tasks), at=step.at, within=within))
        for inner in step.inner:
            if inner.within and not kept.isdisjoint(inner.family):
                self._copy_step(inner, kept, first + step.tasks.index(inner.within))
        if step.finished and step not in kept:
            return
        for number, task in enumerate(step.tasks, first):
            for request in task.requests:
                body = trace.pack("request", self._without_earlier(self._original.body(request)))
                trace.append(ev.Requested(task=number, body=body, sent=request.sent))
            replies = (reply.model_copy(update={"message": None}) for reply in task.replies)
            for event in (*replies, task.draft, task.ended):
                if event:
                    trace.append(event.model_copy(update={"task": number}))
        if step.after:
            self._copy_state(step.after, closes=place)

    def _copy_state(self, state: ev.StateSaved, **place: Any) -> None:
        messages = [
            message.model_copy(update={"id": self._ids.setdefault(message.id, f"m{len(self._ids)}")})
            for message in self._original.messages_in(state)
            if message.id not in self._earlier
        ]
        spans = self.trace.add_messages(messages)
        values = self.trace.pack("state", _news(self._original.values_in(state), self._inherited))
        self.trace.append(ev.StateSaved(messages=spans, values=values, next=state.next, **place))

    def _without_earlier(self, body: dict[str, Any]) -> dict[str, Any]:
        if not self._earlier or not isinstance(sent := body.get("messages"), list):
            return body
        roles = [entry.get("role") if isinstance(entry, dict) else None for entry in sent]
        question = max((i for i, role in enumerate(roles) if role == "user"), default=len(sent))
        kept = [entry for i, entry in enumerate(sent) if i >= question or roles[i] in ("system", "developer")]
        return body | {"messages": kept}


def _news(values: Mapping[str, Any], inherited: Mapping[str, Any]) -> dict[str, Any]:
    """A state without the texts and the list items that earlier turns left in it."""
    news = dict(values)
    for key, old in inherited.items():
        new = values.get(key)
        if isinstance(old, list) and isinstance(new, list):
            seen = set(map(repr, old))
            is_appended = new[: len(old)] == old
            news[key] = new[len(old) :] if is_appended else [item for item in new if repr(item) not in seen]
        elif isinstance(old, dict) and isinstance(new, dict):
            news[key] = _news(new, old)
        elif old and isinstance(old, str) and isinstance(new, str):
            news[key] = new.removeprefix(old) if new.startswith(old) else new.removesuffix(old)
            if not news[key]:
                del news[key]
    return news


def _discreet(fault: ev.Fault) -> ev.Fault:
    facts = {
        name: PATH.sub("[path]", URL.sub("[url]", fact)) if isinstance(fact, str) else fact
        for name, fact in fault.facts.items()
    }
    return ev.Fault(code=fault.code, facts=facts | ({"path": "[database]"} if "path" in facts else {}))
