"""The playground page: lays out the controls and the panes."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import streamlit as st

from playground.agent.graph_sources.registry import find_graph
from playground.i18n import _
from playground.trace.events import Topology
from playground.trace.frame import Frame
from playground.ui.browser import bridge
from playground.ui.browser.feed import Feed
from playground.ui.browser.pacing import let_paint
from playground.ui.controls import actions, branches, composer, playback, replay, run_status, share, whatif
from playground.ui.controls.run_buttons import stop_button
from playground.ui.controls.toolbar import toolbar
from playground.ui.diagram import canvas
from playground.ui.pages import contents
from playground.ui.pages.following import follow
from playground.ui.panes import inspector
from playground.ui.session import address
from playground.ui.session.viewer import Viewer


@dataclass(frozen=True)
class Guide:
    """A lesson's column."""

    blocks: Callable[[bool], bridge.Blocks]  # from whether a run is going
    is_locked: bool  # nothing can be asked yet


def page(viewer: Viewer) -> None:
    playground(viewer, bridge.take_action())


def playground(viewer: Viewer, action: dict[str, Any], guide: Guide | None = None) -> None:
    stage = viewer.stage
    had_menus = viewer.has_menus  # as the hub was told
    with viewer.catching_refusals():
        stage.conversation.refresh()
        actions.act(viewer, action)
    if viewer.notices and not had_menus:  # filling them later would take the notices away
        viewer.has_menus = True
        st.rerun()
    address.write_url(viewer)
    viewer.pickers.reload_graph()
    busy = stage.busy  # read before the frame, so that a run that ends in between is not missed
    frame = stage.frame()
    topology = _topology(viewer, frame, busy)
    if viewer.tab not in inspector.offered(stage, topology):
        viewer.tab = "step"

    with (unseen := st.container(key="unseen_feed")):  # first, so that the panes do not wait for the widgets
        fixed = {"guide": guide.blocks(busy)} if guide else {}
        blocks = contents.contents(viewer, frame, topology) | fixed
        lights = contents.lights(stage, viewer.pickers.setup, frame, topology)
        feed = Feed(blocks, canvas.drawing(topology), lights, busy)
    if stage.has_moved and frame:
        stage.has_moved = False
        let_paint()
    with st.sidebar:
        bridge.pane("summary")
        bridge.pane("state")
    if guide:
        st.sidebar.container(key="unseen_guided").space()  # the stylesheet narrows a sidebar that has it
        desk, side = st.columns([68, 32], gap="small")
        with side, st.container(key="guide"):
            bridge.pane("guide")
    with desk if guide else nullcontext():
        _desk(viewer, frame, topology, busy, guide)
    with unseen:
        follow(viewer, frame, topology, feed, busy)

    if stage.compare_later and not busy and frame and frame.branch.tip and not frame.branch.tip.paused:
        branches.open_comparison(viewer, stage.compare_later)
        stage.compare_later = None
    if viewer.dialog:
        viewer.dialog()


def _desk(viewer: Viewer, frame: Frame | None, topology: Topology, busy: bool, guide: Guide | None) -> None:
    with st.container(key="toolbar", horizontal=True, gap="xsmall", vertical_alignment="center"):
        if viewer.stage.recording and frame:
            replay.bar(viewer, frame, viewer.stage.recording.partial)
        else:
            toolbar(viewer)
        if viewer.pickers.shows("share") and not st.context.is_embedded:
            st.button(_("Share"), disabled=busy, on_click=share.open_dialog, args=[viewer, frame, topology])
    left, right = st.columns(2, gap="small")
    with left, st.container(key="left", gap="xsmall"):
        _chat_side(viewer, frame, topology, busy, guide)
    with right, st.container(key="right", gap=None):
        _graph_side(viewer, frame, topology, busy)


def _chat_side(
    viewer: Viewer, frame: Frame | None, topology: Topology, busy: bool, guide: Guide | None
) -> None:
    with st.container(key="talk", border=True):
        if frame:
            bridge.pane("chat")
        else:
            with st.container(key="examples", gap="xsmall"):
                if guide:
                    st.caption(_("Follow the guide. Your questions and the answers appear here."))
                else:
                    composer.examples(viewer)
    with st.container(key="panel", gap="xsmall"):
        run_status.panel(viewer, frame, busy)
    if viewer.stage.recording:
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        composer.question_box(viewer, bool(guide and guide.is_locked))
        if busy:
            stop_button(viewer)
    if viewer.pickers.shows("pause"):
        with st.container(key="switches", horizontal=True, vertical_alignment="center"):
            composer.pause_switches(viewer.pickers, topology)


def _graph_side(viewer: Viewer, frame: Frame | None, topology: Topology, busy: bool) -> None:
    canvas.draw(topology)
    bridge.pane("why")
    with st.container(key="transport", horizontal=True, vertical_alignment="center", gap="xsmall"):
        playback.controls(viewer.stage, frame, busy)
    with st.container(key="tabs", horizontal=True, vertical_alignment="center", gap="small"):
        inspector.tabs(viewer, frame, topology)
    bridge.pane("inspector")
    if not viewer.pickers.shows("whatif"):
        return
    with st.container(key="what_if", horizontal=True, vertical_alignment="center"):
        if not viewer.stage.recording:
            whatif.button(viewer, frame, busy)
        if frame:
            branches.tree(viewer, frame, busy)


def _topology(viewer: Viewer, frame: Frame | None, busy: bool) -> Topology:
    """The graph of the step at the cursor. At the end of a finished run, the one that the next will use."""
    pickers, stage = viewer.pickers, viewer.stage
    setup = pickers.setup
    if frame and frame.branch.tip:
        at_rest = stage.cursor is None and not (busy or frame.branch.tip.paused or stage.recording)
        declared = stage.trace.graphs[frame.step.run.started.graph]
        may_change = find_graph(setup.graph).may_change and not pickers.unloadable
        was_edited = may_change and declared != pickers.shape.topology
        if not at_rest or (frame.topology.name == setup.graph and not was_edited):
            return frame.topology
    return pickers.shape.topology
