"""Draft, critique and revise a short message, out of the words of the request.

The first draft is bare on purpose, so that a critic has something to find. The critic does read the draft.
"""

import re
from dataclasses import dataclass

from .passages import terms
from .question import is_chinese
from .text import has, plain

KIND = r"(?:e-?mail|note|message|letter|memo|invitation|announcement|reply|text)"
CHINESE_KIND = r"(?:邮件|信|通知|消息|留言|便条|请假条|邀请函?|公告)"
ENGLISH = re.compile(
    rf"\b{KIND}(?: (?:to|for) (?P<reader>.{{1,40}}?))?[,:]? (?P<link>that says|saying|telling \w+|that"
    r"|about|to|(?:ask|thank|invit|apologi[sz]|request|announc|remind|explain|congratulat|cancell?|confirm)ing"
    r")(?: that)? (?P<point>.+)",
    re.IGNORECASE,
)
CHINESE = re.compile(
    rf"(?:给(?P<reader>[^,写发]{{1,12}}))?[写发拟][^,]{{0,8}}?{CHINESE_KIND}(?:给(?P<after>[^,:]{{1,12}}))?"
    r"[,: ]*(?:说明?|告诉[他她]们?|告诉大家|内容是)?(?P<point>.{2,})"
)
ALSO = re.compile(
    r"(?:[.,;]|\band) (?:also |please )?(?:mention|say|add|include)(?: that)? "
    r"|[。,;](?:并且?|还|另外|顺便|记得|请|要){0,3}(?:提到|提一下|说明|加上|注明)",
    re.IGNORECASE,
)
GREETING = r"^(?:dear|hi|hello)\b|^.{0,15}[你您家]好"
THANKS = r"thank|regards|谢"


@dataclass(frozen=True)
class Brief:
    chinese: bool
    reader: str
    point: str
    details: tuple[str, ...]

    def say(self, english: str, chinese: str) -> str:
        return chinese if self.chinese else english

    def sentence(self, words: str) -> str:
        return self.say(f"{words[:1].upper()}{words[1:]}.", f"{words.replace(',', '，')}。")

    def missing(self, draft: str) -> list[str]:
        return [each for each in (self.point, *self.details) if not terms(each) <= terms(draft)]


def read_brief(request: str) -> Brief | None:
    """The message that the request asks for, or None unless it says what that is about."""
    text = " ".join(plain(request).split())
    main, *details = (part.strip(" .。!?,") for part in ALSO.split(text))
    if is_chinese(text, otherwise=False):
        if not (found := CHINESE.search(main)):
            return None
        point = re.sub(r"^(感谢|邀请|提醒|祝贺)[他她]", r"\1你", found["point"])
        return Brief(True, found["reader"] or found["after"] or "", point, tuple(filter(None, details)))
    if not (found := ENGLISH.search(main)):
        return None
    link, point = found["link"].lower(), found["point"]
    if link in ("about", "to"):
        point = f"I am writing {link} {point}"
    elif not link.startswith(("that", "saying", "telling")):
        point = f"I am {link} {point}"
    point = re.sub(r"^(I am (?:writing to )?\w+) (?:him|her|them)\b", r"\1 you", point)
    reader = re.sub(r"(?i)^(?:my|the|our) ", "", found["reader"] or "")
    return Brief(False, reader, point, tuple(filter(None, details)))


def draft(brief: Brief) -> str:
    return brief.sentence(brief.point)


def critique(brief: Brief, text: str) -> str:
    """The draft's faults, or nothing if it has none."""
    say = brief.say
    faults = [say(f"It leaves out “{each}”.", f"没有提到“{each}”。") for each in brief.missing(text)]
    if not has(GREETING, text):
        faults.append(say("It has no greeting.", "开头缺少称呼。"))
    if not has(THANKS, text):
        faults.append(say("It does not thank the reader.", "结尾缺少致谢。"))
    return "\n".join(f"- {fault}" for fault in faults)


def revise(brief: Brief, text: str, criticism: str) -> str:
    """Mends only what the critique names."""
    say = brief.say
    named = [each for each in brief.missing(text) if terms(each) & terms(criticism)]
    parts = [say(" ", "").join([text, *map(brief.sentence, named)]).strip()]
    if has(r"greet|salutation|称呼|问候", criticism) and not has(GREETING, text):
        reader = brief.reader
        parts.insert(0, say(f"Dear {reader},", f"{reader}，你好：") if reader else say("Hello,", "你好："))
    if has(r"thank|closing|polite|谢|礼貌", criticism) and not has(THANKS, text):
        parts.append(say("Thank you!", "谢谢！"))
    return "\n\n".join(parts)
