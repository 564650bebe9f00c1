"""Open WebUI's feedback export. A thumb on one answer is a vote against each of its siblings."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from arena.formats import plain
from arena.formats.json_cells import dig
from arena.formats.layouts.fastchat import NAMES_SHOWING, note_not_blind
from arena.formats.reading import FileReading
from arena.formats.records import VoteRecord
from arena.formats.row import BadRow, Row
from arena.util.digests import text_digest

Pair = tuple[list[Any], list[Any], list[Any]]  # the prompts, the rated answers, the sibling's


@dataclass(frozen=True, order=True)
class _Thumb:
    """What a thumb says about one sibling."""

    vote_id: str  # the same in JSON and CSV, and after the thumb is changed
    model: str
    sibling: str
    is_up: bool
    place: tuple[str, str, str]  # the user, the chat, and in JSON the turn

    @property
    def preference(self) -> tuple[str, ...]:
        """The place, the winner and the loser."""
        ranked = (self.model, self.sibling) if self.is_up else (self.sibling, self.model)
        return (*self.place, *ranked)


def read_feedback(row: Row) -> list[VoteRecord]:
    thumbs = _thumbs(row)
    if not thumbs:
        return row.skip("Not a thumb up or down on an answer that had a rival")
    texts = _texts(row, _section(row, "meta").text("message_id"), len(thumbs))
    return [
        vote for thumb, pair in zip(thumbs, texts, strict=True) for vote in _vote(row, thumb, pair)
    ]


def _vote(row: Row, thumb: _Thumb, texts: Pair) -> list[VoteRecord]:
    prompts, answers, siblings_answers = texts
    vote_id = row.reading.once(_echoes).get(thumb.vote_id, thumb.vote_id)
    # The file does not say which side an answer was on, so neither side may be favoured.
    is_on_a = int(vote_id[0], 16) % 2 == (thumb.model < thumb.sibling)
    own, other = ("a", "b") if is_on_a else ("b", "a")
    is_blind = _section(row, "meta").flag("arena", False)
    cells = {
        f"model_{own}": thumb.model,
        f"model_{other}": thumb.sibling,
        f"answer_{own}_turns": answers,
        f"answer_{other}_turns": siblings_answers,
        "winner": f"model_{own if thumb.is_up else other}",
        "prompt_turns": prompts,
        "voter": row.raw("user_id"),
        "time": row.raw("created_at"),
        "vote_id": vote_id,
        "blind": is_blind,
    }
    votes = plain.read_chat_vote(row.filled(**cells))
    if votes and not is_blind:
        in_csv = "The CSV does not say whether the models' names were showing"
        note_not_blind(row, NAMES_SHOWING if row.has("data") else in_csv)
    return votes


def _section(row: Row, name: str) -> Row:
    """JSON has these fields in objects, and CSV in the row itself."""
    return row.part(row.nested(name), name) if row.has("data") else row


def _thumbs(row: Row) -> list[_Thumb]:
    data, meta = _section(row, "data"), _section(row, "meta")
    if data.identifier("rating") not in ("1", "-1"):
        return []
    listed = data.nested("sibling_model_ids")
    listed = listed.split(";") if isinstance(listed, str) else data.items("sibling_model_ids")
    siblings = [row.as_text(one, "sibling_model_ids").strip() for one in listed]
    chat = meta.text("chat_id") or row.text("id")
    place = row.text("user_id"), chat, meta.identifier("message_index")
    feedback, is_up = row.identifier("id") or row.digest(), data.identifier("rating") == "1"
    thumbs, seen = [], Counter[str]()
    for sibling in siblings:
        seen[sibling] += 1
        vote_id = text_digest([feedback, sibling, seen[sibling]])
        thumbs.append(_Thumb(vote_id, data.required_name("model_id"), sibling, is_up, place))
    return thumbs


def _echoes(reading: FileReading) -> dict[str, str]:
    """A thumb up and the thumb down on its rival are one vote. Return the later ones' new ids."""
    dated: list[tuple[float, _Thumb]] = []
    for row in reading.rows_again():
        with suppress(BadRow):  # the pass that counts reports it
            time = row.time("created_at")
            dated += [(time.timestamp() if time else 0, thumb) for thumb in _thumbs(row)]
    echoes, unpaired = {}, defaultdict[object, list[str]](list)
    for _, thumb in sorted(dated):
        if rivals := unpaired[thumb.preference, not thumb.is_up]:
            echoes[thumb.vote_id] = rivals.pop()
        else:
            unpaired[thumb.preference, thumb.is_up].append(thumb.vote_id)
    return echoes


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
