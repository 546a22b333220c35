"""Lessons: data, and a small check that reads the learner's trace.

`lesson` is the format, `turns` is the trace as checks read it, and `checks` has what many of them
share; `weather` has what the built-in ones ask of a weather question. `loading` reads the files in
`course/` and in a teacher's folder, in the same way.
"""

from playground.lessons.checks import any_turn, require_answer, require_result, require_setup
from playground.lessons.lesson import Code, Found, Lesson, Miss, Point, Prediction, Task, Text
from playground.trace.turn import Turn

__all__ = [
    "Code",
    "Found",
    "Lesson",
    "Miss",
    "Point",
    "Prediction",
    "Task",
    "Text",
    "Turn",
    "any_turn",
    "require_answer",
    "require_result",
    "require_setup",
]
