"""Facts that users state about themselves. The only memory is the messages that were sent."""

import re
from collections.abc import Sequence

from langchain_core.messages import BaseMessage, HumanMessage

from .text import plain, sentences

VALUE = r"(?P<value>(?:(?! and | but )[^,.!?;。\n]){1,60})"
CHINESE_VALUE = r"(?!什么|啥|谁|哪|多少)(?P<value>[^,.!?;。\n]{1,30})"
NOT_A_NAME = (
    r"(?!(?i:new|here|back|fine|good|ok|okay|not|sorry|lost|\w{3,20}(?:ing|ese|ish|ican|ired|ored|used))\b)"
)
NAME_OPENINGS = "小阿张王李赵刘陈杨黄周吴"  # so that 我是学生 names nobody

# Each pattern with the subject that it is about, unless it captures one.
STATEMENTS = [
    (re.compile(rf"\bmy (?P<subject>\w+(?: \w+)?)(?: is|'s) {VALUE}", re.IGNORECASE), ""),
    (re.compile(rf"\b(?:call me|i am called|i'm called) {VALUE}", re.IGNORECASE), "name"),
    (re.compile(rf"\bI(?: am|'m) {NOT_A_NAME}(?P<value>[A-Z][a-z]+(?: [A-Z][a-z]+)?)"), "name"),
    (
        re.compile(rf"^(?:hi|hello|hey)\W+i(?: am|'?m) {NOT_A_NAME}(?P<value>[a-z]+)[.!]*$", re.IGNORECASE),
        "name",
    ),
    (
        re.compile(
            rf"\bi(?: live in| (?:have )?moved to| am in|'m in| am from|'m from) {VALUE}", re.IGNORECASE
        ),
        "city",
    ),
    (re.compile(rf"(?:我|(?<=,))(?:住在|来自|搬到了?){CHINESE_VALUE}"), "city"),
    (
        re.compile(rf"我是(?P<value>[{NAME_OPENINGS}][一-鿿]{{1,2}}(?<![师生白])|[A-Z][a-z]+)(?![一-鿿])"),
        "name",
    ),
    (re.compile(rf"我的(?P<subject>\w{{1,8}}?)[是叫]{CHINESE_VALUE}"), ""),
    (re.compile(rf"(?:我叫|叫我){CHINESE_VALUE}"), "name"),
]
# Facts with no subject to ask for them by.
REMARK = re.compile(
    r"(?:\bremember that |记住[,:]?)(?P<told>[^.!?;。\n]{2,100})"
    r"|(?:^|(?<=[.,!] )|(?<=and ))i(?: (?:don't |do not )?(?:like|love|prefer|hate|work|study|own)"
    rf"|(?: am|'m) an?|(?: am|'m) allergic| have an?(?! question)) {VALUE}"
    r"|我(?:不?喜欢|不?爱吃|讨厌|养了|对(?=.{1,8}过敏)|是一[名个]|今年)[^,.!?;。\n]{1,30}",
    re.IGNORECASE | re.MULTILINE,
)
IS_QUESTION = re.compile(r"\?|什么|啥|哪|吗")
QUESTIONS = [
    (
        re.compile(
            r"\bwho am i\b|\bmy name\b(?! is \w|'s)|我叫(?:什么|啥)|我是谁|记得我的名字", re.IGNORECASE
        ),
        "name",
    ),
    (re.compile(r"\b(?:what(?: is|'?s| was)|remember) my (?P<subject>\w+(?: \w+)?)\W*$", re.IGNORECASE), ""),
    (re.compile(r"\bwhere (?:do i live|am i from)|我(?:住在?|来自)哪", re.IGNORECASE), "city"),
    (re.compile(r"\bwhat did i (?:just )?(?:ask|say)|我刚才?[问说]", re.IGNORECASE), "last question"),
    (re.compile(r"我的(?P<subject>\w{1,8}?)[是叫](?:什么|啥|谁|多少)"), ""),
]
SYNONYMS = {
    "名字": "name",
    "姓名": "name",
    "城市": "city",
    "previous question": "last question",
    "上一个问题": "last question",
}


def subject_of(match: re.Match[str], default: str) -> str:
    subject = (default or match["subject"]).lower()
    return SYNONYMS.get(subject, subject)


def facts(text: str) -> dict[str, str]:
    return {
        subject_of(match, subject): match["value"].strip()
        for pattern, subject in STATEMENTS
        for match in pattern.finditer(text)
    }


def statements(text: str) -> dict[str, str]:
    """Each fact in the user's own words, by its subject."""
    text = "\n".join(sentence for sentence in sentences(text) if not IS_QUESTION.search(sentence[-4:]))
    stated = {
        subject_of(match, subject): re.sub("^(?=住在|来自|搬到)", "我", match[0].strip())
        for pattern, subject in STATEMENTS
        for match in pattern.finditer(text)
    }
    remarks = (match["told"] or match[0] for match in REMARK.finditer(text))
    return stated | {remark.lower(): remark for remark in remarks if not facts(remark)}


def without_facts(text: str) -> str:
    """Removes what users say of themselves, so that a person's name is not taken for a city."""
    for pattern, subject in STATEMENTS:
        if (match := pattern.search(text)) and subject_of(match, subject) == "name":
            text = text.replace(match[0], "")
    return text


def asks_memory(text: str) -> str:
    """The subject that is asked about, or ""."""
    found = ((pattern.search(text), subject) for pattern, subject in QUESTIONS)
    return next((subject_of(match, subject) for match, subject in found if match), "")


def recall(subject: str, messages: Sequence[BaseMessage], known: str = "") -> str:
    said = [message for message in messages if isinstance(message, HumanMessage)]
    if subject == "last question":
        return said[-2].text if len(said) > 1 else ""
    stated = (facts(plain(message.text)).get(subject) for message in reversed(said))
    return next(filter(None, stated), facts(known).get(subject, ""))
