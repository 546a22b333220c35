"""One browser tab: who is looking, what they chose, and where their cursor is."""

from __future__ import annotations

import hashlib
import json
import os
import re
import secrets
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from typing import Any

import streamlit as st

from playground import access, i18n
from playground.choices import adopted, graph_names, read_setup, with_graph, write_setup
from playground.engine.agent import look_at
from playground.engine.caller import CONTROLS, Caller
from playground.engine.conversation import Conversation
from playground.engine.lending import Loan
from playground.engine.own_graph import NO_GRAPH, Shape
from playground.engine.visitors import LOCAL_OWNER, discreetly
from playground.i18n import N_, _
from playground.keys import Keyring, visitor_keyring
from playground.refusal import Refusal
from playground.settings import DEFAULT_SETUP, MAX_TEXT
from playground.sharing import link
from playground.sharing.recording import Recording
from playground.trace.branch import Branch
from playground.trace.events import Setup
from playground.trace.frame import Frame
from playground.trace.log import Run, Trace
from playground.ui.site import Typed, open_site
from playground.ui.study import Progress, Study
from playground.ui.widgets import error

PAGE_OF_TURNS = 15
DESK = ("setup", "hidden", "recording", "_link", "run", "cursor")  # put back after a lesson
HIDEABLE = {
    "graph": N_("Graph"),
    "model": N_("Model"),
    "tools": N_("Tools"),
    "settings": N_("Settings"),
    "keys": N_("Keys"),
    "faults": N_("Break it"),
    "share": N_("Share"),
    "new": N_("New"),
    "pause": N_("Step mode, approval and breakpoints"),
    "whatif": N_("Edits and branches"),
    "continue": N_("Continue from here"),
}


class Viewer:
    conversation: Conversation

    def __init__(self) -> None:
        self.site = open_site()
        self.is_owner = self.site.is_configured and access.is_owner(st.context.ip_address, st.context.headers)
        self.token = secrets.token_hex(16)  # until the browser says that it has one
        self.recognised = False
        self.typed = Typed()
        self.admitted = False  # to the lent keys, by their passcode
        query = st.query_params.to_dict()
        first = with_graph(DEFAULT_SETUP, graph_names(visitor=not self.is_owner)[0])
        self.setup, self.notices = read_setup(query, first, visitor=not self.is_owner)
        self.shape = Shape(NO_GRAPH)
        self.unloadable: Refusal | None = None  # why the chosen graph cannot be had just now
        self._filled: dict[tuple[str, str], dict[str, str]] = {}
        self._browsers_language = i18n.known(st.context.locale or "") or "en"
        self.language = i18n.known(query.get("lang", "")) or self._browsers_language
        self.tab = "step"
        self.has_menus = True  # the toolbar's are half of a rerun, so a run empties them until one is neared
        self.progress: dict[str, Progress] = {}
        self.study: Study | None = None
        self._aside: Viewer | None = None  # this viewer, as the lesson found it
        self.speed = 1.0
        self.hidden = [name for name in HIDEABLE if name in re.findall(r"\w+", query.get("hide", "").lower())]
        self.question = query.get("question", "")[:MAX_TEXT]  # for the box; a link never sends it
        self.start_afresh()
        with suppress(Refusal):  # a storage fault shows when it stands in someone's way
            self.site.library.expire()
        if link.PARAMETER in query:
            with self.noting():
                self.replay(link.unpack(query[link.PARAMETER]), query[link.PARAMETER])

    @property
    def owner(self) -> str:
        return LOCAL_OWNER if self.is_owner else hashlib.sha256(self.token.encode()).hexdigest()

    @property
    def keyring(self) -> Keyring:
        ring = Keyring if self.is_owner else visitor_keyring
        return ring(os.environ, dict(self.typed.keys), dict(self.typed.urls))

    @property
    def loan(self) -> Loan | None:
        if self.is_owner or not self.site.lending:
            return None
        return Loan(self.site.lending, os.environ, self.site.library.store, self.owner, self.admitted)

    @property
    def caller(self) -> Caller:
        context = self.shape.context.parse(self.filled("context"))
        return Caller(self.setup, self.keyring, self.site.pace, self.loan, context)

    def type_url(self, service: str, url: str) -> None:
        self.typed.urls[service] = url

    def admit(self, loan: Loan, passcode: str) -> None:
        self.admitted = loan.lending.admits(passcode)
        if not self.admitted:
            raise Refusal("wrong_passcode")

    def filled(self, form: str) -> dict[str, str]:
        """What was typed in the chosen graph's "input" or "context" form."""
        return self._filled.setdefault((self.setup.graph, form), {})

    def look(self) -> bool:
        """Whether the chosen graph has changed. While its source is broken, it keeps its last shape."""
        before = self.shape, self.unloadable and self.unloadable.facts
        try:
            self.shape, self.unloadable = look_at(self.setup), None
        except Refusal as refusal:
            self.unloadable = refusal
            if self.shape.topology.name != self.setup.graph:
                self.shape = Shape(NO_GRAPH, is_fixed=True)
        return before != (self.shape, self.unloadable and self.unloadable.facts)

    def recognise(self, token: str, conversation: str, run: int | None) -> None:
        """Take up what this browser had before a reload. The URL has the rest."""
        self.recognised, self.token = True, token
        if self.is_owner:
            self.typed = self.site.keep(token, self.typed)
        if self.conversation.journal.trace.runs:
            return
        self.conversation = self.site.library.new(self.owner)
        if self.recording or self.question or self.notices:  # the address asks for something new
            return
        with self.noting():
            if (found := self.site.library.open(conversation, self.owner)) and (tip := found.branch().tip):
                self.open(found)
                if run is not None and run < len(self.trace.runs):
                    self.show_branch(run)
                too_long = set(write_setup(tip.setup, whole=True)) - set(write_setup(tip.setup))
                self.adopt(tip.setup, but=set(Setup.model_fields) - too_long)

    def open(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self.recording: Recording | None = None  # while there is one, it is shown in the conversation's place
        self._link = ""
        self.turns_shown = PAGE_OF_TURNS
        self.dialog: Callable[[], None] | None = None
        self.compare_later: tuple[int, int] | None = None  # two runs, to compare once the second ends
        self.show_branch(None)

    def start_afresh(self) -> None:
        self.open(self.site.library.new(self.owner))

    def replay(self, recording: Recording, packed: str = "") -> None:
        self.start_afresh()
        self.recording, self._link = recording, packed
        self.show_branch(recording.run)
        self.move(recording.position)

    def begin_lesson(self, slug: str, setup: Setup) -> None:
        self._aside, self.study = copy(self), Study(slug, setup)
        self.tab, self.notices = "step", []
        self.start_afresh()

    def leave_lesson(self) -> None:
        if desk := self._aside:
            self.open(desk.conversation)
            vars(self).update({name: getattr(desk, name) for name in DESK}, study=None, _aside=None)

    @property
    def desk(self) -> Viewer:
        """What the playground page has, even during a lesson."""
        return self._aside or self

    @property
    def place(self) -> str:
        """Where a reload of the playground page comes back to."""
        return f"{self.desk.conversation.id} {'' if self.desk.run is None else self.desk.run}"

    def shows(self, control: str) -> bool:
        return control not in self.hidden and not (
            self.shape.is_fixed and control in ("model", "tools", "keys")
        )

    def show_branch(self, run: int | None) -> None:
        self.run = run  # any run of the branch on screen
        self.move(None)

    def move(self, cursor: int | None) -> None:
        self.cursor = cursor  # None follows the branch's end
        self.has_moved = True  # since the page was last drawn
        self.playing = False
        self.node: str | None = None  # the node that was clicked
        self.watching: Run | None = None  # a run whose every step the diagram must light

    def watch(self, run: Run) -> None:
        self.show_branch(run.number)
        self.watching, self.dialog, self.notices = run, None, []
        self.has_menus = False

    def open_dialog(self, title: str, draw: Callable[[], object], large: bool = False) -> None:
        """`title` is translated when it is drawn: the callback that opens a dialog has no language."""

        def content() -> None:
            self.speak()
            draw()

        def dialog() -> None:
            st.dialog(_(title), width="large" if large else "medium", on_dismiss=self.close_dialog)(content)()

        self.dialog = dialog

    def close_dialog(self) -> None:
        self.dialog = None

    def speak(self) -> None:
        """Callbacks and fragments run in new threads, before the shell can set the language."""
        i18n.language.set(self.language)

    @property
    def trace(self) -> Trace:
        return self.recording.trace if self.recording else self.conversation.journal.trace

    @property
    def busy(self) -> bool:
        return self.conversation.running or self.conversation.journal.unended

    def branch(self, run: int | None) -> Branch:
        return Branch.holding(self.trace, run)

    def frame(self) -> Frame | None:
        branch = self.branch(self.run)
        if not branch.steps:
            return None
        position = branch.last if self.cursor is None else min(self.cursor, branch.last)
        return Frame(branch, position, self.conversation.drafts)

    def choose(self, **choices: Any) -> None:
        self.setup = self.setup.model_copy(update=choices)

    def choose_typed(self, name: str, text: str) -> None:
        self.setup, self.notices = read_setup({name: text}, self.setup, not self.is_owner)

    def adopt(self, setup: Setup, but: Collection[str] = CONTROLS) -> None:
        """Set the pickers to what a run used, as far as this server has it: the run may be a stranger's."""
        kept = {name: getattr(self.setup, name) for name in but}
        self.setup = adopted(setup, self.setup, not self.is_owner).model_copy(update=kept)

    def ask(self, question: str) -> None:
        inputs = self.shape.inputs
        if inputs.has_chat and question.strip() and (others := inputs.parse(self.filled("input"))):
            asked = [{"role": "user", "content": question}]
            question = json.dumps({"messages": asked, **others}, ensure_ascii=False)
        self.watch(self.conversation.ask(self.caller, question, self.run))

    @contextmanager
    def noting(self) -> Iterator[None]:
        """For callbacks, which run before the page is drawn: keep a refusal to show there."""
        try:
            with discreetly(self.owner):
                yield
        except Refusal as refusal:
            self.notices = [refusal]
            self.has_menus = True  # or the rerun that fills them would take the refusal away

    def show_notices(self, standing: Refusal | None = None) -> None:
        refusals = [standing, *self.notices] if standing else self.notices
        for refusal in {(each.code, str(each.facts)): each for each in refusals}.values():
            error(refusal)
        if self.recognised:  # until then, a rerun is about to replace this page
            self.notices = []

    def write_url(self) -> None:
        wanted = {link.PARAMETER: self._link} if self._link else write_setup(self.setup)
        if self.study:
            wanted = {"lesson": self.study.slug} | write_setup(self.setup, base=self.study.setup)
        elif self.hidden:
            wanted["hide"] = ",".join(self.hidden)
        if "lang" in st.query_params:
            wanted["lang"] = self.language
        if st.query_params.to_dict() != wanted:
            st.query_params.from_dict(wanted)

    def write_language(self) -> None:
        """So that a reload of any page keeps a language that the browser would not give."""
        if st.query_params.get("lang", self._browsers_language) != self.language:
            st.query_params["lang"] = self.language


def current_viewer() -> Viewer:
    if "viewer" not in st.session_state:
        st.session_state.viewer = Viewer()
    viewer: Viewer = st.session_state.viewer
    return viewer
