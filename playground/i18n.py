"""Text for people, in the viewer's language.

The language is a context variable, because one process serves viewers who read different ones.
A catalogue is a folder with a .po file for each part of the product. They are read as they are, so
there is no compiled copy to fall out of date.
"""

from contextvars import ContextVar
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

import polib

LANGUAGES = {"en": "English", "zh": "中文"}
language: ContextVar[str] = ContextVar("language", default="en")


def known(locale: str) -> str:
    """Our code for a locale such as zh-CN or zh_CN.UTF-8, or "" if we do not have its language."""
    code = locale.strip().lower()[:2]
    return code if code in LANGUAGES else ""


@cache
def _catalogue(code: str) -> NullTranslations:
    catalogue = NullTranslations()
    for part in sorted((Path(__file__).parent / "locale" / code).glob("*.po")):  # English has none
        catalogue.add_fallback(GNUTranslations(BytesIO(polib.pofile(part, encoding="utf-8").to_binary())))
    return catalogue


def _(text: str, /, **facts: object) -> str:
    """Translate `text`, and fill its `{placeholders}`."""
    return _catalogue(language.get()).gettext(text).format(**facts)


def ngettext(one: str, many: str, n: int, /, **facts: object) -> str:
    """Like `_`, for text that depends on a count, which fills `{n}`."""
    return _catalogue(language.get()).ngettext(one, many, n).format(n=n, **facts)


def N_(text: str) -> str:
    """Mark text in a table for translation; pass it to `_` when it is shown."""
    return text
