"""The little that Willow knows of languages other than English: enough to notice one, and its plainest signals.

Each table has a row for German, Spanish, French, Italian, Dutch, Portuguese, Japanese, Chinese and Arabic.
"""

import re
from functools import cache

import regex

from meetings.text.words import UNSPACED, words

ONLY_ENGLISH = "Without a model, Willow can pick out decisions and promises only in English"
ENGLISH = frozenset(
    """about and are at be because been but by can did for from going has have he his how i if is it just ll my not of
    on one our please s she should some t than that the their there these they this to up we what when which will with
    would yeah you your""".split()  # noqa: SIM905
)
# Words that carry no meaning. Those that mean something in English are left out.
SMALL_WORDS = frozenset(
    words(
        """der das den dem ein eine einen und ist sind wir ich du haben wurde wie wer wann über mit für zu zum bis auf
        von gesagt
        el los las un una es está que qué cuál cuándo quién cómo de del en para por sobre se y dijo
        le les une des et est nous je vous sur avec qui quel quelle quand
        il gli che di della è sono cosa
        het een ik wij zijn wat voor niet
        uma não com qual foi
        的 了 是 吗 呢 什 么 我 你 他 们 这 那 在 有 和 谁 多 少 怎 说
        ما ماذا هل هي هو من في على عن إلى متى كم هذا هذه"""
    )
    + list(map(chr, range(ord("ぁ"), ord("ゖ"))))
)
UNSPACED_LETTER = regex.compile(f"[{UNSPACED}]")

# With one of these in its sentence, "Friday" or "tomorrow" may not be the nearest one.
SHIFTS_THE_DAY = re.compile(
    r"nächst|kommend|letzt|vergangen|woche|monat|übermorgen|heute morgen|\b(?:nach|nicht)\b"
    r"|próxim|siguiente|que viene|pasad|semana|\bmes\b|después|(?:la|esta) mañana"
    r"|prochain|dernier|semaine|\bmois\b|après"
    r"|prossim|scors|settiman|\bmese\b|dopo"
    r"|volgend|vorig|week|\bmaand\b|overmorgen"
    r"|que vem|passad|\bmês\b|depois"
    r"|[来先翌][週月年]|次の|以降"
    r"|[下上]个?(?:周|週|星期|礼拜|月)|明年|[以之]后"
    r"|قادم|مقبل|ماضي|سبوع|شهر|بعد|\d{4}",
    re.I,
)
LANGUAGES = ("de", "es", "fr", "it", "nl", "pt", "ja", "zh", "ar")


def in_another_language(text: str) -> bool:
    """Going by its commonest words."""
    spoken = words(text)
    english = sum(word in ENGLISH for word in spoken)
    other = sum(word in SMALL_WORDS or not word.isascii() for word in spoken)
    return other > english or (len(spoken) > 5 and english < len(spoken) / 20)


def name_of(code: str) -> str:
    if code == "auto":
        return "Detect it"
    from babel import Locale

    language, _, region = code.partition("-")
    name = Locale("en").languages.get(language, f"“{language}”")
    return f"{name} ({region})" if region else str(name)


@cache
def codes_by_name() -> dict[str, str]:
    from babel import Locale

    named = {name.casefold(): code for code, name in Locale("en").languages.items() if len(code) == 2}
    return {**named, "mandarin": "zh", "farsi": "fa", "flemish": "nl"}
