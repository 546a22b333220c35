"""Keeps a finished page up to date: with a run that is going, with playback, or with a saved source file."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from playground.agent.graph_sources.registry import find_graph
from playground.loop import gather_seconds
from playground.trace.events import StepStarted, Topology
from playground.trace.frame import Frame
from playground.ui.browser.feed import Feed
from playground.ui.browser.pacing import give_way, let_paint
from playground.ui.controls import playback
from playground.ui.pages import contents
from playground.ui.panes.chat import Chat
from playground.ui.session.pickers import Pickers
from playground.ui.session.stage import Stage
from playground.ui.session.viewer import Viewer

LOOK_SECONDS = 0.25  # how soon a run in another process is seen to move
SLICE_SECONDS = 0.5
HOLD_SECONDS, HURRIED_SECONDS = 0.3, 0.11  # for which `static/diagram.js` keeps a step lit
UNPACED, CHARACTERS_A_SECOND = 40_000, 1_000_000  # a longer message gives the browser time to draw it
RELOAD_SECONDS = 1

# A timer's last tick comes after the rerun that removed it, which is no cause for a warning.
logging.getLogger("streamlit.runtime.app_session").addFilter(
    lambda record: "not exist anymore" not in str(record.msg)
)


def follow(viewer: Viewer, frame: Frame | None, topology: Topology, feed: Feed, busy: bool) -> None:
    """Stale elements stay on screen until a script ends, so a run is followed from a timer's fragment.

    A question leaves little that is stale, so its first steps do not wait for the timer.
    """
    stage = viewer.stage
    if busy:
        tail, run = Tail(viewer, topology, feed), stage.watching
        is_asked = bool(run and run.started.action == "ask" and not run.started.change and not viewer.dialog)
        # A dialog's own fragment gets its turn only between two of ours.
        _later(SLICE_SECONDS * (0.8 if is_asked else 0.2), lambda: tail.run(bool(viewer.dialog)))
        if is_asked:
            tail.run(briefly=True)
    elif stage.playing and frame:
        _later(1 / stage.speed, lambda: _play(stage, frame))
    elif find_graph(viewer.pickers.setup.graph).may_change and not stage.recording:
        _later(RELOAD_SECONDS, lambda: _follow_source(viewer.pickers))


def _later(seconds: float, work: Callable[[], None]) -> None:
    """Repeat `work` once the page is complete."""
    drawn = False

    @st.fragment(run_every=seconds)
    def timer() -> None:
        if drawn:
            work()

    timer()
    drawn = True


class Progress(NamedTuple):
    events: int
    replies: int  # that have their first token
    place: int = 0  # in the line of waiting runs


@dataclass
class Tail:
    """A first token is sent at once, and so is a step that the diagram is free to light.

    The panes follow when the run is waiting again. Later tokens are gathered.
    """

    viewer: Viewer
    topology: Topology
    feed: Feed
    _position: int = -1  # of the last step that was sent
    _stepped: float = field(default_factory=time.monotonic)  # and when
    # Whether the last update had more steps than the diagram can light in time.
    _is_racing: bool = False

    def run(self, briefly: bool) -> None:
        self.viewer.set_language()
        deadline = time.monotonic() + (SLICE_SECONDS if briefly else math.inf)
        changes, frames, drafts = st.empty(), st.empty(), st.empty()
        version, seen = -1, Progress(-1, -1)
        while True:
            busy = self.viewer.stage.busy  # read before the frame, so that the run's last step is sent too
            if version != (version := self.viewer.stage.conversation.journal.version):
                earlier, seen = seen, self._progress()
                has_moved = (earlier.events, earlier.place) != (seen.events, seen.place)
                frame = self.viewer.stage.frame()
                if frame and frame.topology != self.topology:  # an undeclared edge was taken
                    break
                if has_moved or not frame or not self.feed.has_places_for(blocks := Chat(frame).drafts()):
                    self._send_step(changes, frame)
                # A newer event may have ended the step, and then its drafts are gone.
                elif self._progress().events == seen.events:
                    drafts.text(self.feed.drafts(blocks))
            if not busy:
                let_paint()
                break
            if time.monotonic() > deadline:
                return
            self._wait(frames, version, seen)
            st.session_state.get("viewer")  # where Streamlit lets a click interrupt the script
        st.rerun()

    def _send_step(self, changes: DeltaGenerator, frame: Frame | None) -> None:
        panes = contents.contents(self.viewer, frame, self.topology)
        changes.text(text := self.feed.changes(panes, self._lights(frame)))
        if frame and frame.position != self._position:
            self._is_racing = 0 <= self._position < frame.position - 2
            self._position, self._stepped = frame.position, time.monotonic()
        time.sleep(min(LOOK_SECONDS, max(0, len(text) - UNPACED) / CHARACTERS_A_SECOND))

    def _progress(self) -> Progress:
        conversation = self.viewer.stage.conversation
        return Progress(
            len(conversation.journal.trace.events), conversation.replies_begun, conversation.place_in_line
        )

    def _wait(self, frames: DeltaGenerator, version: int, seen: Progress) -> None:
        journal = self.viewer.stage.conversation.journal
        if not journal.wait(lambda: self._progress() != seen or not self.viewer.stage.busy, gather_seconds()):
            journal.wait(lambda: journal.version != version, LOOK_SECONDS)
        if self._progress().events != seen.events:
            self._sit_out_burst(frames, seen)
        with self.viewer.catching_refusals():
            self.viewer.stage.conversation.refresh()

    def _sit_out_burst(self, frames: DeltaGenerator, seen: Progress) -> None:
        conversation, events = self.viewer.stage.conversation, self.viewer.stage.trace.events

        def is_urgent() -> bool:
            return conversation.replies_begun > seen.replies or not conversation.running

        def has_stepped() -> bool:
            return any(isinstance(event, StepStarted) for event in events[seen.events :])

        if (held := time.monotonic() - self._stepped) < HOLD_SECONDS:
            conversation.journal.wait(
                is_urgent, (HOLD_SECONDS if self._is_racing else HURRIED_SECONDS) - held
            )
        else:
            conversation.journal.wait(lambda: is_urgent() or has_stepped(), gather_seconds())
            if has_stepped() and not is_urgent():
                self._send_frames(frames)
        give_way(conversation, is_urgent)

    def _send_frames(self, frames: DeltaGenerator) -> None:
        if (frame := self.viewer.stage.frame()) and frame.topology == self.topology:
            frames.text(self.feed.frames(self._lights(frame)))

    def _lights(self, frame: Frame | None) -> list[dict[str, Any]]:
        return contents.lights(self.viewer.stage, self.viewer.pickers.setup, frame, self.topology)


def _follow_source(pickers: Pickers) -> None:
    if pickers.reload_graph():
        st.rerun()


def _play(stage: Stage, frame: Frame) -> None:
    if stage.playing:
        playback.advance(stage, frame)
    st.rerun()
