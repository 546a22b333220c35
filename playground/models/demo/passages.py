"""Answer from given passages, by quoting those that share the most words with the question."""

import re
from collections import Counter
from collections.abc import Sequence

from .question import Request
from .text import clip, has, plain
from .vocabulary import words

STOP_WORDS = frozenset(
    words("""
    a about am an and any anything are as at be but by can could did do does else for from get had has have
    how i if in is it its know me much my need no not of on or our please should so tell than that the their
    them then there these they this to us want was we were what when where which who why will with would you
    your
""")
)
STOP_CHARACTERS = r"什么|怎么办?|怎样|如何|可以|请问|多少|一下|[的了吗呢吧啊我是在和或请想要能]"
ABOUT_THE_USER = r"^(?:i|i'm|my|call me)\b|^(?:我|叫我)"
MOST_QUOTED = 3


def terms(text: str) -> set[str]:
    """English words cut to their stems, and each pair of neighbouring Chinese characters."""
    text = plain(text).lower()
    english = {stem(word) for word in re.findall(r"[a-z]{2,}|\d+", text) if word not in STOP_WORDS}
    return english | set(re.findall(r"(?=([一-鿿]{2}))", re.sub(STOP_CHARACTERS, " ", text)))


def stem(word: str) -> str:
    root = re.sub(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$", "", word)
    return re.sub(r"([a-z])\1$", r"\1", root)[:6]


def scores(question: str, passages: Sequence[str]) -> list[float]:
    """A word counts for less the more passages have it."""
    asked = terms(question)
    shared = [asked & terms(passage) for passage in passages]
    spread = Counter(term for each in shared for term in each)
    return [round(sum(1 / spread[term] for term in each), 6) for each in shared]


def relevant(question: str, passages: Sequence[str]) -> list[str]:
    """The passages, best first. There are none if the question names something that they all lack."""
    names = terms(" ".join(re.findall(r"(?<=[a-z] )[A-Z][a-z]+", question)))
    if names and not any(names & terms(passage) for passage in passages):
        return []
    ranked = sorted(zip(scores(question, passages), passages, strict=True), key=lambda pair: -pair[0])
    return [passage for score, passage in ranked if score and score > ranked[0][0] * 0.6][:MOST_QUOTED]


def answer_from(request: Request, passages: Sequence[str]) -> str:
    """The answer, or nothing if the passages do not speak of what is asked."""
    return quote(request, relevant(request.text, passages))


def quote(request: Request, passages: Sequence[str]) -> str:
    quoted = [clip(passage, 600) for passage in passages]
    if quoted and all(has(ABOUT_THE_USER, passage) for passage in quoted):
        listed = request.say(", ", "、").join(f"“{passage}”" for passage in quoted)
        return request.say(f"You told me: {listed}.", f"你告诉过我：{listed}。")
    return request.say(" ", "").join(quoted)
