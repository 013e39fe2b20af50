"""The languages in which Meet and Teams write captions. Of a language's regions, the usual one comes first."""

from meetings.text.services import Service

_MEET = """en-US en-AU en-GB en-IN en-PH ar-EG ar-AE cmn-Hans-CN cmn-Hant-TW es-ES es-MX fr-FR fr-CA pt-BR pt-PT
    af-ZA am-ET az-AZ bg-BG bn-BD ca-ES cs-CZ de-DE el-GR et-EE eu-ES fa-IR fi-FI fil-PH gl-ES gu-IN hi-IN hu-HU hy-AM
    id-ID is-IS it-IT iw-IL ja-JP jv-ID ka-GE kk-KZ km-KH kn-IN ko-KR lo-LA lt-LT lv-LV mk-MK ml-IN mn-MN mr-IN ms-MY
    my-MM nb-NO ne-NP nl-NL nso-ZA pl-PL ro-RO ru-RU rw-RW si-LK sk-SK sl-SI sq-AL sr-RS ss-latn-ZA st-ZA su-ID sv-SE
    sw ta-IN te-IN th-TH tn-latn-ZA tr-TR ts-ZA uk-UA ur-PK uz-UZ ve-ZA vi-VN xh-ZA zu-ZA"""
_TEAMS = """en-us en-au en-ca en-gb en-in en-nz ar-sa ar-ae de-de de-ch es-es es-mx fr-fr fr-ca nl-nl nl-be pt-br pt-pt
    zh-cn zh-hk zh-tw bg-bg ca-es cs-cz cy-gb da-dk el-gr et-ee fi-fi he-il hi-in hr-hr hu-hu id-id it-it ja-jp ko-kr
    lt-lt lv-lv nb-no pl-pl ro-ro ru-ru sk-sk sl-si sr-rs sv-se th-th tr-tr uk-ua vi-vn"""
CODES = {Service.GOOGLE_MEET.value: _MEET.split(), Service.MICROSOFT_TEAMS.value: _TEAMS.split()}
SPELLINGS = {"cmn": "zh", "iw": "he", "no": "nb", "nn": "nb", "tl": "fil"}
SCRIPTS = {"hans": "cn", "hant": "tw"}


def language_of(code: str) -> str:
    language = code.partition("-")[0]
    return SPELLINGS.get(language, language)


def nearest(wanted: str, service: str) -> str | None:
    region = wanted.lower().partition("-")[2]
    spoken = [code for code in CODES[service] if language_of(code) == language_of(wanted)]
    exact = [code for code in spoken if code.lower().endswith(f"-{SCRIPTS.get(region, region)}")]
    return next(iter(exact + spoken), None)
