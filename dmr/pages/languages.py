"""The language codes that folders and file names use, with each language's own name for itself."""

import re

# cn and jp are countries, but documentation uses them for their languages.
_LISTED = """
af Afrikaans, am አማርኛ, ar العربية, az Azərbaycanca, be Беларуская, bg Български, bn বাংলা,
ca Català, cs Čeština, cy Cymraeg, da Dansk, de Deutsch, el Ελληνικά, en English,
eo Esperanto, es Español, et Eesti, eu Euskara, fa فارسی, fi Suomi, fil Filipino,
fr Français, ga Gaeilge, gl Galego, gu ગુજરાતી, he עברית, hi हिन्दी, hr Hrvatski,
hu Magyar, hy Հայերեն, id Bahasa Indonesia, is Íslenska, it Italiano, ja 日本語, ka ქართული,
kk Қазақша, km ខ្មែរ, kn ಕನ್ನಡ, ko 한국어, ku Kurdî, lt Lietuvių, lv Latviešu,
mk Македонски, ml മലയാളം, mn Монгол, mr मराठी, ms Bahasa Melayu, my မြန်မာ, nb Norsk bokmål,
ne नेपाली, nl Nederlands, no Norsk, pl Polski, pt Português, ro Română, ru Русский,
si සිංහල, sk Slovenčina, sl Slovenščina, sq Shqip, sr Српски, sv Svenska, sw Kiswahili,
ta தமிழ், te తెలుగు, th ไทย, tr Türkçe, uk Українська, ur اردو, uz Oʻzbekcha,
vi Tiếng Việt, yo Yorùbá, zh 中文, cn 中文, jp 日本語,
"""
_NAMES = dict(entry.strip().split(" ", 1) for entry in _LISTED.split(",") if entry.strip())
_CODE = re.compile(r"([a-z]{2,3})(?:[-_]([A-Za-z]{2}|[Hh]an[st]|[Ll]atn|[Cc]yrl|419))?")


def is_language(code: str) -> bool:
    """Such as de, pt-BR, zh_CN or zh-hant."""
    found = _CODE.fullmatch(code)
    return found is not None and found[1] in _NAMES


def name_language(code: str) -> str:
    found = _CODE.fullmatch(code)
    if not found or found[1] not in _NAMES:
        return code
    return f"{_NAMES[found[1]]} ({found[2]})" if found[2] else _NAMES[found[1]]


def find_base_language(code: str) -> str:
    """pt for pt-BR."""
    base = code.lower().replace("_", "-").partition("-")[0]
    return {"cn": "zh", "jp": "ja"}.get(base, base)
