from arena.messages.answers import written_texts
from arena.messages.items import questions_of


def texts_of(holder):
    """The text of each turn of a prompt or an answer, stored or as a file's record."""
    messages = getattr(holder, "messages", holder)
    is_answer = bool(messages) and messages[0].role == "assistant"
    return tuple(written_texts(messages) if is_answer else questions_of(messages))
