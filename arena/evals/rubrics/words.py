"""The words of a text that carry its meaning."""

import re
import unicodedata

# Chinese and Japanese have no spaces, so each character stands for a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# Python's \w leaves out the vowel signs of Indic scripts.
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0981-\u0dff])+")
_COMMON = """
    a about above after again all also an and any are as at be because been before being below
    between both but by can could d did do does doing down during each either few for from further
    had has have having he her here hers him his how i if in into is it its itself just ll m may me
    might more most must my neither no nor not of off on once only or other our out over own re s
    same shall she should so some such t than that the their them then there these they this those
    through to too under until up us ve very was we were what when where whether which while who
    whom whose why will with within without would you your
"""
# The last few are how any criterion names the thing that it judges.
STOP_WORDS = frozenset([*_COMMON.split(), "answer", "response", "reply", "output"])


def content_words(text: str) -> list[str]:
    words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return [word for word in words if word not in STOP_WORDS]
