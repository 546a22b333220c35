"""A lesson's guide, as HTML: predict, do, check, explain."""

import re
from collections.abc import Mapping

import htpy as h
from markupsafe import Markup

from playground.i18n import _
from playground.lessons import Found, Lesson, Point, Text
from playground.lessons.lesson import Review
from playground.trace.frame import Frame
from playground.ui import markup
from playground.ui.markdown import render_inline
from playground.ui.markup import button

LONGEST_FACT = 160
BRACES = re.compile(r"\{\{|\}\}|\{(?P<name>\w+)\}")


def _prose(text: Text, facts: Found) -> h.Element:
    """Facts come from the learner's run, so they go in after the Markdown is read."""

    def fill(found: re.Match[str]) -> str:
        if found["name"] in facts:
            return str(h.code[markup.clip(str(facts[found["name"]]), LONGEST_FACT)])
        return found[0] if found["name"] else found[0][0]

    return h.div[Markup(BRACES.sub(fill, str(markup.markdown(str(text)))))]


def heading(lessons: Mapping[str, Lesson], slug: str) -> h.Node:
    place = _("Lesson {n} of {count}", n=list(lessons).index(slug) + 1, count=len(lessons))
    return [
        h.div(".row")[h.span(".who")[place], button(_("All lessons"), {"do": "lesson", "slug": ""})],
        h.h2[render_inline(str(lessons[slug].title))],
        markup.markdown(str(lessons[slug].introduction)),
    ]


def prediction(lesson: Lesson, guess: int | None) -> h.Node:
    options = [render_inline(str(option)) for option in lesson.prediction.options]
    return [
        h.h3[_("Predict")],
        markup.markdown(str(lesson.prediction.question)),
        [button(text, {"do": "guess", "option": number}, "choice") for number, text in enumerate(options)]
        if guess is None
        else h.p(".guess")[_("Your prediction:"), " ", options[guess]],
    ]


def tasks(lesson: Lesson, review: Review, busy: bool, shows_hint: bool, is_paused: bool) -> h.Node:
    """A run that is paused has not missed anything, so its hint is only the way on."""
    items = [h.li(".done")[markup.markdown(str(task.text))] for task in lesson.tasks[: review.done]]
    if review.miss:
        task = lesson.tasks[review.done]
        hint = [
            h.b[_("Your move") if is_paused else _("Not yet")],
            _prose(review.miss.hint, review.miss.facts),
        ]
        items.append(
            h.li(data_focus=True)[
                markup.markdown(str(task.text)),
                h.fieldset(disabled=busy)[
                    [
                        button(f"▶ {question}", {"do": "ask", "question": str(question)}, "choice")
                        for question in task.questions
                    ]
                ],
                shows_hint and h.div(".ending", role="status")[hint],
            ]
        )
    progress = _("{done} of {count} done", done=review.done, count=len(lesson.tasks))
    return [h.h3[_("Do"), h.small[progress]], h.ol(".tasks")[items]]


def explanation(lesson: Lesson, review: Review, guess: int, is_demo: bool) -> h.Node:
    answer = lesson.prediction.answer
    verdict = (
        _("Your prediction was right:") if guess == answer else _("You predicted otherwise. The answer:")
    )
    return [
        h.div(".passed", role="status", data_focus=True)[
            h.b["✓ ", _("Passed")], h.p[verdict, " ", render_inline(str(lesson.prediction.options[answer]))]
        ],
        h.h3[_("Why")],
        [_point(point, review.found) for point in lesson.explanation if point.applies(review.found)],
        h.div(".note")[markup.markdown(str(lesson.acted))] if is_demo and lesson.acted else None,
    ]


def _point(point: Point, found: Found) -> h.Element:
    steps = {name: frame for name in point.steps if isinstance(frame := found.get(name), Frame)}
    spans_turns = len({_turn_number(frame) for frame in steps.values()}) > 1
    return h.div(".point")[
        _prose(point.text, {name: fact for name, fact in found.items() if not isinstance(fact, Frame)}),
        h.div(".source")[markup.listing(point.code.read())] if point.code else None,
        bool(steps)
        and h.div(".again")[
            _("See it in your run:"),
            [
                button(_step(frame, spans_turns), {"do": "point", "step": name, "tab": point.tab})
                for name, frame in steps.items()
            ],
        ],
    ]


def _turn_number(frame: Frame) -> int:
    return len(frame.branch.turns(frame.position))


def _step(frame: Frame, names_turn: bool) -> str:
    name = markup.step_name(frame.step)
    step = _("step {n} ({node})", n=frame.number, node=name) if frame.step.is_work else name
    return _("turn {turn}, {step}", turn=_turn_number(frame), step=step) if names_turn else step


def ending(lessons: Mapping[str, Lesson], slug: str, is_passed: bool) -> h.Node:
    following = next(iter(list(lessons)[list(lessons).index(slug) + 1 :]), "")
    label = _("All lessons")
    if following:
        title = render_inline(str(lessons[following].title))
        label = Markup.escape(_("Next: {title}", title="{title}")).format(title=title)
    return h.div(".end")[
        is_passed and button(label, {"do": "lesson", "slug": following}, "choice primary"),
        button(_("Start over"), {"do": "restart"}),
    ]
