"""One browser tab: who is looking, what they chose, and where their cursor is."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from copy import copy, deepcopy
from typing import Any

import streamlit as st

from playground import i18n
from playground.agent.build import look_at
from playground.agent.choices import adopted, read_setup, ticked, with_graph
from playground.agent.graph_sources.registry import graph_names
from playground.agent.shape import NO_GRAPH, Shape
from playground.engine.caller import CONTROLS, Caller
from playground.engine.conversation import Conversation
from playground.hosting.addresses import network_of
from playground.hosting.lending import Loan
from playground.hosting.person import Person, visitor_id
from playground.i18n import N_, _
from playground.keys import Keyring, visitor_keyring
from playground.refusal import Refusal
from playground.settings import DEFAULT_SETUP, MAX_STEP_LIMIT
from playground.storage.owners import LOCAL_OWNER, discreetly
from playground.storage.preferences import Preferences
from playground.trace.branch import Branch
from playground.trace.events import Setup
from playground.trace.frame import Frame
from playground.trace.log import Run, Trace
from playground.trace.recording import Recording
from playground.ui.session.mock_tools import MockTools
from playground.ui.session.site import open_site
from playground.ui.session.study import Progress, Study
from playground.ui.session.typed import Typed, admission, recall_typed, store_url
from playground.ui.widgets import error

PAGE_OF_TURNS = 15
DESK = ("setup", "hidden", "recording", "packed", "run", "cursor")  # put back after a lesson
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

    def __init__(self, is_owner: bool, token: str, typed_in_page: Typed) -> None:
        """`token` names the browser. `arrival.py` restores what the address and the tab hold."""
        self.site, self.is_owner, self.token = open_site(), is_owner, token
        self.is_arriving = True  # until the page has caught up with what the tab holds
        self.notices: list[Refusal] = []
        self.preferences = Preferences(self.site.library.store, self.owner)
        self.mocks = MockTools(self.preferences)
        self.typed = Typed()
        self.admitted = False  # to the lent keys, by their passcode
        self.drafts: dict[str, Any] = {}  # see `drafts.py`
        self.setup = with_graph(DEFAULT_SETUP, graph_names(self.person)[0])
        self.shape = Shape(NO_GRAPH)
        self.unloadable: Refusal | None = None  # why the chosen graph cannot be had just now
        self.language = first_language()
        self.tab = "step"
        self.has_menus = True  # the toolbar's are half of a rerun, so a run empties them until one is neared
        self.progress: dict[str, Progress] = {}
        self.study: Study | None = None
        self._aside: Viewer | None = None  # this viewer, as the lesson found it
        self.speed = 1.0
        self.hidden: list[str] = []
        self.question = ""  # for the box; a link never sends it
        with suppress(Refusal):  # a storage fault shows when it stands in someone's way
            self.site.library.expire()
        with self.noting():
            self._recall()
        self.typed.take_back(typed_in_page)
        self.forms = deepcopy(self.typed.forms)  # Another tab must not change what this one shows and runs.
        self.start_afresh()

    def _recall(self) -> None:
        self.typed = recall_typed(self.preferences, self.token if self.is_owner else None)
        if (loan := self.loan) and loan.lending.passcode:
            self.admitted = self.preferences.get("admission") == admission(self.token, loan.lending.passcode)
        self.mocks.refresh()

    @property
    def owner(self) -> str:
        return LOCAL_OWNER if self.is_owner else visitor_id(self.token)

    @property
    def keyring(self) -> Keyring:
        ring = Keyring if self.is_owner else visitor_keyring
        return ring(os.environ, dict(self.typed.keys), dict(self.typed.urls))

    @property
    def loan(self) -> Loan | None:
        if self.is_owner or not self.site.lending:
            return None
        lending, forwarded = self.site.lending, st.context.headers.get_all("X-Forwarded-For")
        network = network_of(st.context.ip_address, forwarded, lending.proxies)
        return Loan(lending, os.environ, self.site.library.store, self.owner, self.admitted, network)

    @property
    def person(self) -> Person:
        return Person(self.owner, self.keyring, self.loan)

    @property
    def caller(self) -> Caller:
        self.refresh_mocks()  # A callback starts its run before the page is drawn again.
        contexts = {graph: dict(forms.get("context", {})) for graph, forms in self.forms.items()}
        return Caller(ticked(self.setup), self.person, self.site.pace, contexts=contexts)

    def type_url(self, service: str, url: str) -> None:
        self.typed.urls[service] = url
        with self.noting():
            store_url(self.preferences, service, url)

    def admit(self, loan: Loan, passcode: str) -> None:
        self.admitted = loan.lending.admits(passcode, loan.network)
        if not self.admitted:
            raise Refusal("wrong_passcode")
        self.preferences.set("admission", admission(self.token, loan.lending.passcode))

    def filled(self, form: str) -> dict[str, str]:
        """What was typed in the chosen graph's "input" or "context" form."""
        return self.forms.setdefault(self.setup.graph, {}).setdefault(form, {})

    def fill(self, form: str, name: str, text: str) -> None:
        self.filled(form)[name] = text
        self.typed.forms = self.typed.forms | deepcopy(self.forms)

    def look(self) -> bool:
        """Whether the chosen graph has changed. While its source is broken, it keeps its last shape."""
        before = self.shape, self.unloadable and self.unloadable.facts
        is_same = self.shape.topology.name == self.setup.graph
        usual_limit = self.shape.step_limit if is_same else self.unloadable and MAX_STEP_LIMIT
        try:
            self.shape, self.unloadable = look_at(self.setup), None
            if self.setup.step_limit == usual_limit:  # A saved graph may have another `recursion_limit`.
                self.choose(step_limit=self.shape.step_limit)
        except Refusal as refusal:
            self.unloadable = refusal
            if self.shape.topology.name != self.setup.graph:
                self.shape = Shape(NO_GRAPH, is_fixed=True)
        return before != (self.shape, self.unloadable and self.unloadable.facts)

    def open(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self.recording: Recording | None = None  # while there is one, it is shown in the conversation's place
        self.packed = ""  # the recording as its link has it
        self.turns_shown = PAGE_OF_TURNS
        self.dialog: Callable[[], None] | None = None
        self.compare_later: tuple[int, int] | None = None  # two runs, to compare once the second ends
        self.show_branch(None)

    def start_afresh(self) -> None:
        self.open(self.site.library.new(self.owner))

    def replay(self, recording: Recording, packed: str = "") -> None:
        self.start_afresh()
        self.recording, self.packed = recording, packed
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
        self.setup, self.notices = read_setup({name: text}, self.setup, self.person)

    def adopt(self, setup: Setup, but: Collection[str] = CONTROLS, from_link: bool = False) -> None:
        """Set the pickers to what a run used, as far as this server has it: the run may be a stranger's."""
        kept = {name: getattr(self.setup, name) for name in but}
        if not self.study:
            (self.mocks.borrow if from_link else self.mocks.recall)(ticked(setup).mocks)
            self.setup = self.mocks.in_setup(self.setup)
        self.setup = adopted(setup, self.setup, self.person).model_copy(update=kept)

    def refresh_mocks(self) -> None:
        """Another tab may have changed them. A lesson has its own."""
        if not self.study:
            with suppress(Refusal):  # a storage fault shows when it stands in someone's way
                self.mocks.refresh()
            self.setup = self.mocks.in_setup(self.setup)

    def ask(self, question: str) -> None:
        inputs = self.shape.inputs
        if inputs.has_chat and question.strip() and (others := inputs.parse(self.filled("input"))):
            asked = [{"role": "user", "content": question}]
            question = json.dumps({"messages": asked, **others}, ensure_ascii=False)
        self.watch(self.conversation.ask(self.caller, question, self.run))

    @contextmanager
    def noting(self) -> Iterator[None]:
        """For callbacks, which run before the page is drawn: keep a refusal to show there."""
        self.speak()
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
        if not self.is_arriving:  # or a rerun is about to replace this page
            self.notices = []


def browsers_language() -> str:
    return i18n.known(st.context.locale or "") or "en"


def first_language() -> str:
    return i18n.known(st.query_params.get("lang", "")) or browsers_language()


def current_viewer() -> Viewer:
    viewer: Viewer = st.session_state.viewer
    return viewer
