"""What a lesson is made of: predict, do, check, explain."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from playground.i18n import language
from playground.refusal import Refusal
from playground.trace.events import Source
from playground.trace.frame import Frame
from playground.trace.turn import Turn

PACKAGE = Path(__file__).parent.parent

Found = Mapping[str, Frame | str | int]  # steps to point at, and facts for `{placeholders}`


@dataclass(frozen=True)
class Text:
    """Markdown, in each language. Without Chinese, the English is shown."""

    en: str
    zh: str = ""

    def __str__(self) -> str:
        return (self.zh if language.get() == "zh" else "") or self.en


class Miss(Exception):
    """Raised by a check: what the trace shows instead, and what to try."""

    def __init__(self, hint: Text, **facts: str | int) -> None:
        super().__init__(hint.en, facts)
        self.hint, self.facts = hint, facts


@dataclass(frozen=True)
class Prediction:
    question: Text
    options: Sequence[Text]
    answer: int  # its place among the options


@dataclass(frozen=True)
class Task:
    text: Text
    check: Callable[[Sequence[Turn]], Found]
    questions: Sequence[Text] = ()  # each becomes a button that asks it


@dataclass(frozen=True)
class Code:
    """The lines of a file from the one that holds `first` to the next that holds `last`."""

    file: str  # absolute, or within the package
    first: str
    last: str = ""

    def read(self) -> Source:
        lines = (PACKAGE / self.file).read_text(encoding="utf-8").splitlines(keepends=True)
        start = [self.first in line for line in lines].index(True)
        stop = [self.last in line for line in lines].index(True, start)
        return Source(file=Path(self.file).name, line=start + 1, code="".join(lines[start : stop + 1]))


@dataclass(frozen=True)
class Point:
    """One paragraph of the explanation. `steps` are names of frames that the checks found."""

    text: Text
    steps: Sequence[str] = ()
    code: Code | None = None
    tab: str = "step"  # what the inspector shows at those steps: step, request or code
    when: str = ""  # If given, the paragraph is shown only if the checks found something of this name.

    def applies(self, found: Found) -> bool:
        return not self.when or self.when in found


@dataclass(frozen=True)
class Lesson:
    title: Text
    introduction: Text
    prediction: Prediction
    tasks: Sequence[Task]
    explanation: Sequence[Point]
    setup: Mapping[str, str] = field(default_factory=dict)  # as in a URL
    controls: Sequence[str] = ("model", "keys")  # the names of `hide=`; all others are hidden
    acted: Text | None = None  # what the demo model only acts out

    def texts(self) -> list[Text]:
        """All but the hints, which the checks hold."""
        return [
            self.title,
            self.introduction,
            self.prediction.question,
            *self.prediction.options,
            *(text for task in self.tasks for text in (task.text, *task.questions)),
            *(point.text for point in self.explanation),
            *([self.acted] if self.acted else []),
        ]

    def review(self, turns: Sequence[Turn]) -> "Review":
        found: dict[str, Frame | str | int] = {}
        for done, task in enumerate(self.tasks):
            try:
                returned: object = task.check(turns)
            except Miss as miss:
                return Review(done, found, miss)
            if returned is None:
                raise Refusal("check_returned_nothing", task=done + 1)
            if not isinstance(returned, Mapping):
                raise Refusal("check_returned_no_dict", task=done + 1, kind=type(returned).__name__)
            found |= returned
        return Review(len(self.tasks), found, None)


@dataclass(frozen=True)
class Review:
    done: int  # how many tasks, from the first on, the trace shows done
    found: Found
    miss: Miss | None  # None once the lesson is passed
