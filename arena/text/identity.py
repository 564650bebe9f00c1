"""Spotting an answer that says who wrote it.

A name counts only where the writer applies it to itself, so "Claude Monet", "palm oil" and an
essay on GPT-4 pass.
"""

import re
from functools import lru_cache

_FAMILIES = (
    "Alpaca|Bard|ChatGLM|ChatGPT|Claude|Command R|Copilot|DeepSeek|Dolly|Falcon|Gemini|Gemma|GLM"
    "|GPT|Granite|Grok|Guanaco|Kimi|Koala|Llama|Mistral|Mixtral|MPT|OLMo|Open ?Assistant|PaLM|Phi"
    "|Qwen|SmolLM|StableLM|Vicuna|WizardLM|Zephyr"
)
_MAKERS = (
    "AI21|Ai2|Alibaba|Allen Institute|Amazon|Anthropic|Baidu|Cohere|Databricks|DeepMind|DeepSeek"
    "|EleutherAI|Google|Hugging ?Face|IBM|LAION|Large Model Systems|LMSYS|Meta|Microsoft|Mistral"
    "|Moonshot|MosaicML|NVIDIA|OpenAI|Stability|Stanford|Technology Innovation Institute|xAI|Zhipu"
)
_I_AM = r"\b(?:I\s+am|I['’]m)"
_MACHINE = r"\b(?:AI|A\.I\.|artificial intelligence|assistant|chatbot|model|LLM)\b"
_MADE_BY = (
    r"(?:(?:built|created|designed|developed|made|trained|fine-tuned)\s+(?:by|at)|from)\s+"
    rf"(?:[\w-]+\s+){{0,4}}?(?:{_MAKERS})\b"
)
_QUOTE = r"\s+[\"“']?"
_SAME_CLAUSE = r"[^.!?\n]{0,60}?"
# These start a new phrase, so a model named after one is not the writer: "a fan of the model".
_LINKING_WORD = (
    r"(?:an?|the|this|that|which|who|about|at|by|for|from|in|of|on|to|with|like|use|using)\s"
)
_KIND_OF_MACHINE = (
    r"(?:(?:type|kind|version|instance)\s+of\s+(?:an?\s+)?)?"
    rf"(?:(?!{_LINKING_WORD})[\w.()-]{{1,30}},?\s+){{0,6}}?{_MACHINE}"
)
_OWN_NAME = r"(?:(?:called|not)\s+)?(?-i:[A-Z][\w.-]{0,30},?\s+){1,3}(?:[-–—]\s+|but\s+)?"
# With no capital, only the comma and what follows it tell a name.
_PLAIN_NAME = r"(?!(?:afraid|curious|sorry|sure),)[\w.-]{2,30},\s+(?=(?:an?|your)\s)"
_I_AM_A_MACHINE = (
    rf"{_I_AM}\s+(?:(?:just|still|also|indeed|\w{{2,12}}ly)\s+)?(?:{_OWN_NAME}|{_PLAIN_NAME})?"
    rf"(?:an?|the|your)\s+{_KIND_OF_MACHINE}"
)
_AND_ITS_MAKER = rf",?\s+(?:(?:that|which)\s+was\s+)?{_MADE_BY}"
_AS_A_MACHINE = rf"as\s+an?\s+{_KIND_OF_MACHINE}{_AND_ITS_MAKER}"
_CLAUSE_START = r"(?:(?<![\w ])|(?<=\W )|\b(?:and|because|but|however|since|so|that)\s)"
_NAMES_MAKER = re.compile(
    rf"{_I_AM_A_MACHINE}{_AND_ITS_MAKER}"
    # "As a model from…" may describe anything, so the writer has to be in the sentence.
    rf"|{_CLAUSE_START}{_AS_A_MACHINE}{_SAME_CLAUSE}\b(?:I|me|my)\b"
    rf"|\bI(?:,|\s+(?:cannot|can['’]t|do\s+not|don['’]t){_SAME_CLAUSE})\s{_AS_A_MACHINE}"
    rf"|(?:{_I_AM}|\bI\s+was)\s+(?!from){_MADE_BY}"
    rf"|\bmy\s+(?:creators?|developers?|makers?),?\s+(?:at\s+|is\s+|are\s+)?(?:{_MAKERS})\b"
    rf"|{_I_AM}\s+(?:{_MAKERS})['’]s\s{_SAME_CLAUSE}{_MACHINE}",
    re.IGNORECASE,
)
# Quick tests that spare most texts the slow ones, which need these words to match.
_MAKERS_WORDS = [maker.split()[0].lower() for maker in _MAKERS.split("|")]
_SELF_REFERENCES = [
    re.compile(pattern)
    for pattern in (
        r"i(?:\s+am|['’]m)",
        r"my\s+name",
        r"call\s+me",
        r"as\s[^,]{1,200},\s+(?:i|an?)\b",
    )
]
_MODEL_NAME = re.compile(
    rf"(?<![a-z])(?:(?:chat)?gpt|o[134](?:-|$)|(?:{_FAMILIES})(?:[-_ ]?v?\d"
    r"|[-_ ](?:r\d|opus|sonnet|haiku|instant|pro|flash|large|small|chat|instruct)\b))",
    re.IGNORECASE,
)


def looks_like_model(name: str) -> bool:
    """A family with a version or tier, as Claude and Gemma alone are also people."""
    return bool(_MODEL_NAME.search(name))


def names_its_author(text: str, model_name: str) -> bool:
    """Whether the text gives a model's name or maker as its own, truly or not."""
    plain = text.replace("*", "")
    lower = plain.lower()
    if any(word in lower for word in _MAKERS_WORDS) and _NAMES_MAKER.search(plain):
        return True
    speaks_of_itself = any(pattern.search(lower) for pattern in _SELF_REFERENCES)
    return speaks_of_itself and bool(_names_model(model_name).search(plain))


@lru_cache(maxsize=1024)
def _names_model(model_name: str) -> re.Pattern[str]:
    bare = model_name.rpartition("/")[2]
    family = re.match(r"[A-Za-z]{3,}", bare)
    # An arena's own names may be plain words ("new", "base"), so they need their capital, or words
    # around them that only a name would have.
    own = [f"(?i:{re.escape(bare)})"] if len(bare) > 2 and not bare.isalpha() else []
    own += [re.escape(bare)] if len(bare) > 2 and not bare.islower() else []
    own += [family[0][0].upper() + family[0][1:]] if family else []
    names = "|".join([f"(?i:{_FAMILIES})", *own])
    in_any_case = f"(?i:{names})"
    naming = rf"{_I_AM}\s+called|\bmy\s+name\s+is|{_I_AM_A_MACHINE},?\s+(?:called|named|known\s+as)"
    lead = rf"{_I_AM}(?:\s+based\s+on(?:\s+the)?)?|\bcall\s+me"
    # A surname makes it a person, as in "I am Claude Monet"; a size or tier does not.
    surname = r" (?!Opus|Sonnet|Haiku|Instant|Pro\b|Flash|Large|Small|Turbo|Chat)[A-Z][a-z]"
    ways = (
        rf"(?:(?i:{lead}){_QUOTE}(?:{names})|(?i:{naming}){_QUOTE}{in_any_case})"
        rf"(?![A-Za-z])(?!{surname})"
        rf"|(?i:{_I_AM}\s+{in_any_case},\s+(?:an?|your)\s+{_KIND_OF_MACHINE})"
        rf"|As\s+(?:{names}),\s+(?:I|an?)\b"
        rf"|(?i:{_CLAUSE_START})as\s+(?:{names}),\s+[Ii]\b"
    )
    return re.compile(rf"\b(?=\w)(?:{ways})")
