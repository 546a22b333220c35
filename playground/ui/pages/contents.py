"""What the panes and the diagram show of a viewer's frame."""

from functools import partial
from typing import Any

import htpy as h

from playground.i18n import _
from playground.trace.events import END, Setup, Topology
from playground.trace.frame import Frame
from playground.ui import markup
from playground.ui.browser.bridge import Blocks
from playground.ui.controls import composer, human, paused
from playground.ui.controls.models import ready_models
from playground.ui.diagram import canvas
from playground.ui.panes import inspector, state
from playground.ui.panes.chat import Chat
from playground.ui.session.stage import Stage
from playground.ui.session.viewer import Viewer

MOST_FRAMES = 60
MOST_OTHER_MODELS = 3


def contents(viewer: Viewer, frame: Frame | None, topology: Topology) -> dict[str, Blocks]:
    """Edit buttons stay in the HTML during a run, hidden, so that past turns need not be drawn again."""
    editable = viewer.pickers.shows("whatif") and not viewer.stage.recording
    return {
        "chat": _chat(viewer, frame, editable) if frame else {},
        "summary": state.summary(frame, editable),
        "state": state.blocks(frame, viewer.stage.turns_shown),
        "inspector": _inspected(viewer, frame, topology),
    }


def _chat(viewer: Viewer, frame: Frame, editable: bool) -> Blocks:
    stage = viewer.stage
    models = ready_models(viewer.user) if frame.ending else []
    others = [name for name in models if name != frame.step.run.setup.model][:MOST_OTHER_MODELS]
    chat = Chat(frame, editable, not stage.recording, others).blocks(stage.turns_shown)
    if not stage.recording and (place := stage.conversation.place_in_line):
        text = _("Waiting for a free place. You are number {n} in line.", n=place)
        chat["line"] = str(h.p(".hint", role="status")[text])
    if not stage.recording and paused.is_your_turn(frame):
        chat["briefing"] = human.briefing(frame)
    if not stage.recording and frame.position == frame.branch.last and frame.step.nodes == [END]:
        chat["further"] = composer.further_example(viewer)
    return chat


def _inspected(viewer: Viewer, frame: Frame | None, topology: Topology) -> Blocks:
    if viewer.tab != "store":
        return inspector.blocks(viewer.tab, frame, topology, viewer.stage.node, viewer.user.is_owner)
    with viewer.catching_refusals():
        return inspector.store(viewer.stage.conversation.memories)
    return {}


def lights(stage: Stage, setup: Setup, frame: Frame | None, topology: Topology) -> list[dict[str, Any]]:
    """What the diagram lights: each step of the run being watched, or else the step at the cursor."""
    breakpoints = (frame.step.run.setup if frame and stage.recording else setup).breakpoints
    if not frame or frame.topology != topology:
        return [canvas.lights(None, breakpoints)]
    recent = range(max(0, frame.position - MOST_FRAMES), frame.position + 1)
    watched = [position for position in recent if frame.branch.steps[position].run is stage.watching]
    return [_lit(frame.at(at), breakpoints, bool(watched)) for at in watched or [frame.position]]


def _lit(frame: Frame, breakpoints: tuple[str, ...], live: bool) -> dict[str, Any]:
    """Kept once nothing can change it: the step is over, in no subgraph, and not its turn's last."""
    draw = partial(canvas.lights, frame, breakpoints, live)
    if not frame.step.finished or frame.step.within or frame.closing_run:
        return draw()
    key = "lights", id(frame.step), frame.position, len(frame.topology.edges), breakpoints, live
    return markup.cached(frame.branch.trace, key, draw)
