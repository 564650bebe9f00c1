import gzip
import io
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.formats.options import ReadOptions
from arena.formats.reader import DataFile
from arena.formats.writer import write_rows
from arena.util.errors import BadFile, UserError
from tests.support.texts import texts_of

ANSWERS = "model,prompt,answer\nP,Name a fruit.,café – “ok”\n"
ROW = {"model": "P", "prompt": "Name a fruit.", "answer": "café – “ok”"}
VOTES = "model_a,model_b,winner"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "file.csv"

    def read(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(DataFile(path, ReadOptions(**options)).records())

    return read


@pytest.mark.parametrize(
    "content",
    [
        *(ANSWERS.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        *(ANSWERS.replace(",", delimiter) for delimiter in (";", "\t", "|", ", ")),
        *(ANSWERS.replace("\n", end) for end in ("\r\n", "\r", "\n\n,,\n")),
        "Answers of 3 May\n\n" + ANSWERS,
        ANSWERS.replace("model,prompt,answer", " Model,PROMPT ,Answer"),
        ANSWERS.replace("P,", "\xa0P ,"),
        ANSWERS + "model,prompt,answer\n",
        json.dumps(ROW),
        json.dumps([ROW]),
        json.dumps([ROW], indent=2),
        json.dumps(ROW, indent=2),
        f"// exported today\n\n{json.dumps(ROW)}\r\n\n".encode("utf-16"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    [answer] = read(content)

    assert (answer.model, texts_of(answer.prompt), texts_of(answer)) == (
        "P",
        (ROW["prompt"],),
        (ROW["answer"],),
    )


@pytest.mark.parametrize(
    "text",
    ["None", "N/A", "0042", "1e3", "TRUE", " padded ", "'-' is a dash", "x" * 140_000],
    ids=len,
)
def test_text_is_never_retyped_trimmed_or_cut(read, text):
    assert texts_of(read(f"model,prompt_id,answer\nP,007,{text}\n")[0]) == (text,)


def test_json_numbers_keep_their_spelling(read):
    [answer] = read('{"model": 1.10, "prompt_id": 7, "answer": 1e3}')

    assert (answer.model, answer.prompt.prompt_id, texts_of(answer)) == ("1.10", "7", ("1e3",))


@pytest.mark.parametrize("format", ["csv", "jsonl"])
@given(st.lists(st.text("'=+-@ \t\r\n\",;\\a日\u2028", max_size=6), min_size=1, max_size=4))
def test_any_text_survives_writing_and_reading(read, format, texts):
    file = io.StringIO(newline="")
    rows = [{"model": "P", "prompt_id": "1", "answer": text} for text in texts]
    write_rows(file, format, list(rows[0]), rows)

    assert [texts_of(answer)[0] for answer in read(file.getvalue())] == texts


@given(
    st.binary(max_size=30) | st.text('{}[]":,\n\\\0P1', max_size=30).map(str.encode),
    st.sampled_from([b"", b'{"model":', b"[{", VOTES.encode() + b"\n"]),
)
def test_any_bytes_are_read_or_refused_by_name(read, noise, start):
    try:
        outcome = read(start + noise)
    except BadFile as error:
        outcome = str(error).startswith("file.csv")

    assert outcome


@pytest.mark.parametrize(
    "time",
    [
        "2025-03-14T10:00:00Z",
        "2025-03-14 11:00+01:00",
        "1741946400",
        "1741946400000",
        "14/03/2025 10:00",
        "3/14/2025 10:00 AM",
        "14 Mar 2025 10:00",
    ],
)
def test_times_are_read_in_any_clear_spelling(read, time):
    assert read(f"{VOTES},time\nP,Q,tie,{time}")[0].time == datetime(2025, 3, 14, 10, tzinfo=UTC)


def test_winners_are_read_in_any_clear_spelling(read):
    winners = ["Model A", "RIGHT", " tie ", "tie (bothbad)", "Both bad", "Q"]

    votes = read("\n".join([VOTES, *(f"P,Q,{winner}" for winner in winners)]))

    assert [vote.outcome for vote in votes] == ["a", "b", "tie", "both_bad", "both_bad", "b"]


def test_a_number_under_prompt_in_a_crowd_file_is_an_id(read):
    [vote] = read("id,prompt,worker,winner,left,right\n0,8,58,left,P,Q")

    assert (vote.model_a, vote.voter, vote.prompt.prompt_id, texts_of(vote.prompt)) == (
        "P",
        "58",
        "8",
        (),
    )


def test_what_pandas_does_to_ids_flags_and_lists_is_undone(read):
    [vote] = read(
        f"{VOTES},prompt_id,voter,blind,prompt_turns\nP,Q,tie,7.0,1.10,0.0,\"['a', 'b\\n']\""
    )

    assert (vote.prompt.prompt_id, vote.voter, vote.blind) == ("7", "1.10", False)
    assert texts_of(vote.prompt) == ("a", "b\n")


def test_the_model_can_be_named_for_mt_bench_answers(read):
    row = {"question_id": 1, "model_id": "run-3", "choices": [{"turns": ["x"]}]}

    assert read(json.dumps(row), model="P")[0].model == "P"


def test_columns_can_be_mapped_and_the_model_named(read):
    [answer] = read(
        "q,response\nWhy?,Because.", columns={"prompt": "Q", "answer": "response"}, model="P"
    )

    assert (answer.model, texts_of(answer.prompt), texts_of(answer)) == (
        "P",
        ("Why?",),
        ("Because.",),
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{VOTES}\nP,Q,tie\nP,Q,draw?", r"row 3: the winner 'draw\?' is an unknown outcome"),
        (f"{VOTES}\nP,Q,1", "written as '1'. Who won"),
        (f"{VOTES}\nB,A,A", "row 2: .* both a side and the other side's model"),
        (f"{VOTES}\nP,P,tie", "row 2: 'P' is on both sides"),
        (f"{VOTES}\nP,,tie", "row 2: model_b is empty"),
        (f"{VOTES},time\nP,Q,tie,01/02/2024", "Which comes first"),
        (f"{VOTES},time\nP,Q,tie,10:30", "row 2: .* not a whole date"),
        (f"{VOTES},weight\nP,Q,tie,0", "row 2: weight is 0"),
        (f"{VOTES},blind\nP,Q,tie,maybe", "row 2: blind is 'maybe'"),
        (f"{VOTES}\n{'P' * 201},Q,tie", "row 2: .* limit of 200"),
        ('model,prompt,answer\nP,Hi,"never closed\nQ,Hi,x', "row 2: the quotation marks"),
        ("model,prompt,answer\nP,Hi,one, two", "row 2: there are 4 cells under 3"),
        ("model,prompt,answer,Answer\nP,Hi,x,y", "row 1: the column 'answer' appears twice"),
        (
            "model,prompt_id,score,score\nP,1,1,1\nP,2,0,1",
            "row 3: the column 'score' appears twice",
        ),
        ("model,prompt,answer,score,score\nP,Hi,x,0,1", "row 2: the column 'score' appears twice"),
        ("prompt_turns\n['a' 'b']", "row 2: prompt_turns must be a list"),
        (json.dumps({name: {"0": cell} for name, cell in ROW.items()}), 'orient="records"'),
        ("prompt,answer\nHi,x", "name no model"),
        ("model,prompt,reply\nP,Hi,x", r"columns \(model, prompt, reply\)"),
        (json.dumps(ROW) + '\n{"model": "P', "row 2: this is not valid JSON"),
        (json.dumps([ROW, ROW])[:-1], "row 3: this is not valid JSON"),
        (json.dumps(ROW | {"prompt": {"text": "x"}}), "row 1: prompt must be text"),
        ('{"a":' * 100_000, "nested too deeply"),
        (ANSWERS.encode() + b"Q,Hi,caf\xe9", "line 3 is not UTF-8"),
        (gzip.compress(ANSWERS.encode(), mtime=0)[:-9], "damaged or cut off"),
        ("", "no rows"),
    ],
    ids=lambda value: repr(value[-25:]),
)
def test_a_bad_file_is_refused_with_its_row_and_cause(read, content, message):
    with pytest.raises(UserError, match=rf"(?s)^file\.csv.*{message}"):
        read(content)


def test_a_column_that_is_there_twice_does_no_harm_if_nothing_reads_it(read):
    [vote] = read("model_a,score,model_b,score,winner\nP,1,Q,2,model_b")

    assert (vote.model_a, vote.outcome) == ("P", "b")
