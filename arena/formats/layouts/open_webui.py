"""Open WebUI's feedback export. A thumb on one answer is a vote against each of its siblings."""

from typing import Any

from arena.formats import plain
from arena.formats.json_cells import dig
from arena.formats.reading import FileReading
from arena.formats.records import VoteRecord
from arena.formats.row import Row
from arena.util.digests import text_digest

Pair = tuple[list[Any], list[Any], list[Any]]  # the prompts, the rated answers, the sibling's


def read_feedback(row: Row) -> list[VoteRecord]:
    data = row.part(row.nested("data"), "data") if row.has("data") else row
    meta = row.part(row.nested("meta"), "meta") if row.has("data") else row
    siblings = data.nested("sibling_model_ids")
    siblings = siblings.split(";") if isinstance(siblings, str) else data.items("sibling_model_ids")
    if (thumb := data.identifier("rating")) not in ("1", "-1"):
        return row.skip("Neither a thumb up nor a thumb down")
    if not siblings:
        return row.skip("A thumb on an answer that had no rival")
    if not meta.raw("arena"):
        row.reading.once(_warn_of_names)
    texts = _texts(row, meta.text("message_id"), len(siblings))
    votes = []
    for sibling, (prompts, *answers) in zip(siblings, texts, strict=True):
        models = data.required_name("model_id"), row.as_text(sibling, "sibling_model_ids").strip()
        ranked = list(zip(models, answers, strict=True))[:: int(thumb)]  # the winner first
        place = meta.text("chat_id") or row.text("id"), meta.identifier("message_index")
        preference = row.text("user_id"), *place, ranked[0][0], ranked[1][0]
        # A thumb up and the thumb down on its rival get one id, and so count once.
        vote_id = text_digest([preference, row.reading.count(thumb, preference)])
        # The file does not say which side an answer was on, so neither side may be favoured.
        first = int(vote_id[0], 16) % 2
        cells = {
            "model_a": ranked[first][0],
            "model_b": ranked[1 - first][0],
            "answer_a_turns": ranked[first][1],
            "answer_b_turns": ranked[1 - first][1],
            "winner": "model_b" if first else "model_a",
            "prompt_turns": prompts,
            "voter": row.raw("user_id"),
            "time": row.raw("created_at"),
        }
        votes += plain.read_chat_vote(row.filled(vote_id=vote_id, **cells), vote_id)
    return votes


def _warn_of_names(reading: FileReading) -> None:
    reading.listener.advise(
        "Outside its arena mode, Open WebUI shows voters the models' names. Those votes count."
    )


def _texts(row: Row, message_id: str, siblings: int) -> list[Pair]:
    """From the copy of the chat, in which each message points to the one before it."""
    chat = dig(row.nested("snapshot"), "chat")
    messages = dig(chat, "chat", "history", "messages") or dig(chat, "history", "messages")
    path, key = list[Any](), message_id
    while isinstance(message := dig(messages, key), dict) and len(path) < len(messages):
        path.insert(0, message)
        key = str(message.get("parentId"))
    children = dig(path, -2, "childrenIds")
    rivals = [one for one in children if one != message_id] if isinstance(children, list) else []
    if len(rivals) != siblings or len(path) % 2:
        return [([], [], [])] * siblings
    if any(message.get("files") or message.get("sources") for message in path):
        row.note("The chat's files and sources are left out")
    *before, last = (message.get("content") for message in path)
    return [
        (before[0::2], [*before[1::2], last], [*before[1::2], dig(messages, str(one), "content")])
        for one in rivals
    ]
