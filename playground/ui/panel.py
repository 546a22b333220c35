"""The panel between the chat and its input: what the run is waiting for, or what went wrong."""

from collections.abc import Callable, Mapping
from typing import Any

import htpy as h
import streamlit as st
from pydantic import JsonValue

from playground.choices import read_json
from playground.i18n import _
from playground.models.human import YOUR_TURN
from playground.refusal import Refusal
from playground.settings import checked_text
from playground.trace.events import Decision, Interrupt
from playground.trace.frame import Frame
from playground.trace.log import Run
from playground.ui import approval, human, keys, markup, whatif
from playground.ui.viewer import Viewer
from playground.ui.widgets import error, literal
from playground.wording import ending_detail, word_ending

# Without Alt, these would not work from a text box.
STEP_KEY, CONTINUE_KEY, STOP_KEY = "Alt+N", "Alt+G", "Alt+X"


def panel(viewer: Viewer, frame: Frame | None, busy: bool) -> None:
    viewer.show_notices(None if viewer.recording else viewer.unloadable)
    if viewer.recording:
        return
    if not viewer.shape.is_fixed:
        keys.what_is_missing(viewer)

    frame = frame and frame.at(frame.branch.last)  # wherever the cursor is, so that a form keeps its text
    run = frame.closing_run if frame else None
    if busy or not frame or not run or not run.ended:
        return
    if run.paused:
        _paused(viewer, frame, run, run.ended.interrupts)
    elif run.ended.outcome != "answered":
        _unfinished(viewer, frame, run)


def stop_button(viewer: Viewer, paused: Run | None = None) -> None:
    def stop() -> None:
        with viewer.noting():
            viewer.conversation.stop(paused)
            viewer.conversation.wait(2)

    st.button(_("Stop"), key="stop", icon=":material/stop:", shortcut=STOP_KEY, on_click=stop)


def _unfinished(viewer: Viewer, frame: Frame, run: Run) -> None:
    assert run.ended
    text = literal(word_ending(run))
    if detail := ending_detail(run):
        text += f"\n\n> {literal(detail)}"
    if run.ended.outcome == "step_limit" and "never_stops" in viewer.setup.faults:
        text += " " + _("The endless loop is still switched on, under Break it.")
    alert = {"error": st.error, "step_limit": st.warning}.get(run.ended.outcome, st.info)
    alert(text)
    if run.ended.outcome == "step_limit":
        return
    if not frame.step.finished:
        whatif.warn_of_side_effects(call.name for call in frame.waiting_calls)
    if _button(_("Retry"), run, icon=":material/refresh:"):
        _go_on(viewer, run, lambda: viewer.conversation.retry(viewer.caller, run))
    _why_not()


def _button(label: str, run: Run, **options: Any) -> bool:
    """A click's callback is the one that was drawn, so it knows which run the person saw."""
    return st.button(label, on_click=lambda: st.session_state.update(run_seen=run.number), **options)


def _go_on(viewer: Viewer, run: Run, command: Callable[[], Run]) -> None:
    """A refusal is shown by the next rerun, with the menus filled: filling them later would take it away."""
    with viewer.noting():
        if st.session_state.pop("run_seen", run.number) != run.number:
            raise Refusal("moved_on")
        viewer.watch(command())
        st.session_state.pop("arguments", None)
    st.session_state.refused, viewer.notices = viewer.notices, []
    st.rerun()


def _why_not() -> None:
    for refusal in st.session_state.pop("refused", ()):
        error(refusal)


def is_your_turn(frame: Frame) -> bool:
    return bool(frame.ending and any(each.payload == YOUR_TURN for each in frame.ending.interrupts))


def _paused(viewer: Viewer, frame: Frame, run: Run, interrupts: tuple[Interrupt, ...]) -> None:
    key = f"paused_{viewer.conversation.id}_{run.number}"
    is_held = (run.setup.approve or viewer.setup.approve) and not interrupts
    calls = frame.waiting_calls if is_held else []
    with st.container(key="paused", border=True):
        if not is_your_turn(frame):
            st.html(str(h.div(".status")[_status(frame)]))
        kept = ("graph", "model", "tools") if run.setup.model else ("graph",)
        if any(getattr(run.setup, name) != getattr(viewer.setup, name) for name in kept):
            st.caption(
                _("This run keeps its graph, model and tools. Your new choices apply from the next question.")
            )
        with st.container(key="paused_forms"):
            turns = [each.id for each in interrupts if each.payload == YOUR_TURN]
            answers = {
                each.id: human.reply_form(f"{key}_{each.id}", frame, turns.index(each.id))
                if each.id in turns
                else _answer_form(f"{key}_{each.id}", each.payload)
                for each in interrupts
            }
            decisions = {call.id: approval.call_form(f"{key}_{i}", call) for i, call in enumerate(calls)}
        _buttons(viewer, run, decisions, answers)


def _status(frame: Frame) -> h.Node:
    ran = next(step.nodes for step in reversed(frame.turn) if step.tasks and step.finished)
    names = {"ran": ", ".join(map(markup.node_name, ran)), "next": ", ".join(frame.next or frame.step.nodes)}
    return markup.with_code(
        _("Paused. Just ran: {ran}. Runs next: {next}.", ran="{ran}", next="{next}"), **names
    )


def _answer_form(key: str, payload: JsonValue) -> Callable[[], JsonValue]:
    if review := approval.review_form(key, payload):
        return review
    st.caption(_("The graph called `interrupt()` with:"))
    st.html(str(markup.json_block(payload)))
    text = st.text_area(_("Your answer"), key=f"{key}_answer", height="content")
    as_json = st.toggle(_("Read it as JSON"), key=f"{key}_json")
    return lambda: read_json(text) if as_json else checked_text(text)


def _buttons(
    viewer: Viewer,
    run: Run,
    decisions: Mapping[str, Callable[[], Decision]],
    answers: Mapping[str, Callable[[], JsonValue]],
) -> None:
    label = _("Send") if answers else _("Run") if decisions else _("Continue")
    with st.empty():
        _why_not()
    with st.container(horizontal=True, gap="xsmall"):
        stepping = viewer.setup.step_mode
        step = _button(
            _("Step"), run, key="step", shortcut=STEP_KEY, type="primary" if stepping else "secondary"
        )
        go = _button(
            label, run, key="continue", shortcut=CONTINUE_KEY, type="secondary" if stepping else "primary"
        )
        stop_button(viewer, run)

    def resume() -> Run:
        return viewer.conversation.resume(
            viewer.caller,
            run,
            one_step=step,
            decisions={id: read() for id, read in decisions.items()},
            answers={id: read() for id, read in answers.items()},
        )

    if step or go:
        _go_on(viewer, run, resume)
