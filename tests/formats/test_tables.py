import gzip
import json
from datetime import UTC, datetime
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.formats import json_stream
from arena.formats.compact_index import CompactIndex
from arena.formats.questions import FileQuestion
from arena.formats.row import Row
from arena.util.digests import text_digest
from arena.util.errors import BadFile
from tests.formats.containers import WRITERS, as_csv, as_parquet, as_workbook, as_zip
from tests.support.helpers import json_lines
from tests.support.texts import texts_of

TEXTS = ["007", "None", "N/A", "1e3", "TRUE", "=2+2", ' a, "b"\n\\ 日本語\t', "0.50"]
ANSWERS = [{"model": "P", "prompt_id": f"00{n}", "answer": text} for n, text in enumerate(TEXTS)]
VOTES = "model_a,model_b,winner"


@pytest.mark.parametrize("kind", WRITERS)
def test_every_kind_of_file_is_known_by_its_content_and_keeps_its_text(read_files, kind):
    found = read_files({"misnamed.json": WRITERS[kind](ANSWERS)})

    assert [(one.prompt.prompt_id, *texts_of(one)) for one in found] == [
        (row["prompt_id"], row["answer"]) for row in ANSWERS
    ]


@pytest.mark.parametrize("kind", sorted(set(WRITERS) - {"xlsx"}))
@settings(max_examples=25)
@given(st.lists(st.text('=+ \t\r\n",;|\\{[#a日\u2028\ufeff', max_size=6), min_size=1, max_size=4))
def test_any_text_comes_through_any_kind_of_file(read_files, kind, texts):
    rows = [{"model": "P", "prompt_id": "1", "answer": text} for text in texts]

    assert [texts_of(one)[0] for one in read_files({"file": WRITERS[kind](rows)})] == texts


@pytest.mark.parametrize("kind", WRITERS)
def test_a_damaged_file_is_read_or_refused_by_name(read_files, kind):
    whole, random, refusals = WRITERS[kind](ANSWERS), Random(0), []
    for _ in range(40):
        content, at = bytearray(whole), random.randrange(len(whole))
        content[at : at + random.choice([1, 4, len(whole)])] = random.randbytes(1)
        try:
            read_files({"file": bytes(content)})
        except (BadFile, FileQuestion) as error:
            refusals.append(str(error))

    assert refusals
    assert all(refusal.startswith("file") for refusal in refusals)


@given(st.integers(1, 40), st.sampled_from([None, 1]))
def test_json_reads_the_same_wherever_its_buffer_ends(read_files, size, indent):
    rows = [row | {"extra": [True, None, -1.5e10, {"é": "\U0001f600"}]} for row in ANSWERS]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "MEGABYTE", size)
        found = read_files({"a": json.dumps({"n": 1234567, "rows": rows}, indent=indent)})

    assert [texts_of(one)[0] for one in found] == TEXTS


def test_typed_cells_read_as_they_are_shown(read_files):
    time = datetime(2025, 2, 1, 10, 30)
    row = {"model_a": "P", "model_b": 7, "winner": "tie", "voter": 7, "time": time, "blind": False}

    def pad(sheet):
        sheet["D2"].number_format = "000"
        sheet.insert_rows(1, 2)
        sheet["A1"] = "Votes of May"

    parquet, sheet = read_files({"a": as_parquet([row]), "b": as_workbook(pad, rows=[row])})

    for vote in (parquet, sheet):
        assert (vote.model_b, vote.time, vote.blind) == ("7", time.replace(tzinfo=UTC), False)
    assert (parquet.voter, sheet.voter, sheet.row) == ("7", "007", 4)


@pytest.mark.parametrize("packed", [False, True])
def test_a_folder_has_a_file_per_model_and_says_what_it_passes_over(read_files, packed):
    answer = "prompt,response\nWhy?,So."
    files = {
        "gpt-3.5_answers.csv": answer,
        "wren/model_outputs.csv": answer,
        "README.md": 'Two models, "one" prompt, and\nmore, commas, than, the, line, before',
        "summary.csv": "mean,sd\n1,2",
        ".DS_Store": "\0",
    }
    given = {"run": as_zip(files)} if packed else {f"run/{n}": text for n, text in files.items()}

    found = read_files(given)

    assert [one.model for one in found] == ["gpt-3.5", "wren"]
    assert list(found.passed_over) == ["run/README.md", "run/summary.csv"]


def test_a_sheet_per_model(read_files):
    rows = [{"prompt": "Why?", "answer": "So."}]

    assert [one.model for one in read_files({"a": as_workbook(P=rows, Q=rows)})] == ["P", "Q"]


def test_a_damaged_data_file_in_a_folder_is_not_passed_over(read_files):
    with pytest.raises(BadFile, match=r"run/b\.json, row 1: this is not valid JSON"):
        read_files({"run/a.csv": as_csv(ANSWERS), "run/b.json": '[{"model": "P'})


def test_tab_separated_text_may_start_with_a_quotation(read_files):
    found = read_files({"a": 'model\tprompt\tanswer\nP\tHi\t"Yes" he said\nQ\tHi\t"No'})

    assert [texts_of(one)[0] for one in found] == ['"Yes" he said', '"No']


@pytest.mark.parametrize(
    ("others", "options", "month"),
    [
        ([], {"dates": "day-first"}, 2),
        ([], {"dates": "month-first"}, 1),
        (["13/02/2024"], {}, 2),
        (["02/13/2024"], {}, 1),
    ],
)
def test_day_or_month_first_is_settled_by_an_option_or_by_other_rows(
    read_files, others, options, month
):
    lines = [f"{VOTES},time", *(f"P,Q,tie,{day}" for day in ["01/02/2024", *others])]

    assert read_files({"a": "\n".join(lines)}, **options)[0].time.month == month


@pytest.mark.parametrize(
    ("cells", "options", "weight"),
    [
        (["1,250"], {"decimal": "comma"}, 1.25),
        (["1,250"], {"decimal": "point"}, 1250),
        (["1,250", "0,5"], {}, 1.25),
        (["1,250", "0.5"], {}, 1250),
        (["1.250"], {}, 1.25),
        (["1.250,5"], {}, 1250.5),
        (["1 250.5"], {}, 1250.5),
        (["n/a"], {}, 1),
    ],
)
def test_a_number_is_read_with_either_decimal_mark(read_files, cells, options, weight):
    lines = ["model_a;model_b;winner;weight", *(f"P;Q;tie;{cell}" for cell in cells)]

    assert read_files({"a": "\n".join(lines)}, **options)[0].weight == weight


@pytest.mark.parametrize(
    ("text", "option"),
    [
        (f"{VOTES}\nP,Q,0", "--winner 0=model_a"),
        (f"{VOTES},time\nP,Q,a,01/02/2024\nP,Q,a,13/02/2024\nP,Q,a,02/13/2024", "--dates"),
        (f'{VOTES},weight\nP,Q,a,"1,250"', "--decimal"),
    ],
)
def test_what_is_truly_ambiguous_names_its_option(read_files, text, option):
    with pytest.raises(FileQuestion, match=option):
        read_files({"a": text})


def test_a_winner_can_be_a_label_of_the_files_own_or_a_name_in_any_case(read_files):
    text = f"{VOTES},time\nP,Big Q,1.0,45000.5\nP,Big Q,big_q,\n```"

    votes = read_files({"a": f"```csv\n{text}"}, winners={"1": "model_a"})

    assert [one.outcome for one in votes] == ["a", "b"]
    assert votes[0].time == datetime(2023, 3, 15, 12, tzinfo=UTC)


def test_reading_goes_on_past_bad_rows_when_asked(read_files):
    good = json.dumps(ANSWERS[0])

    found = read_files({"a": f'{{"model": \n{good}\n7\n{good}'}, skip_bad_rows=True)

    assert ([one.row for one in found], [one.row for one in found.refusals]) == ([2, 4], [1, 3])


@pytest.mark.parametrize("kind", ["csv", "json", "jsonl", "parquet", "gzip"])
def test_a_cell_may_reach_its_limit_and_no_further(read_files, monkeypatch, kind):
    monkeypatch.setenv("ARENA_MAX_CELL_MB", "1")
    rows = [ANSWERS[0] | {"answer": "x" * size} for size in (2**20, 2**20 + 1)]

    assert len(texts_of(read_files({"a": WRITERS[kind](rows[:1])})[0])[0]) == 2**20
    with pytest.raises(BadFile, match=r"row \d: a cell .* limit of 1 MB.*ARENA_MAX_CELL_MB"):
        read_files({"a": WRITERS[kind](rows)})


@pytest.mark.parametrize(
    ("variable", "content"),
    [
        ("ARENA_MAX_FILE_MB", lambda: as_csv(ANSWERS * 20_000)),
        ("ARENA_MAX_UNPACKED_MB", lambda: gzip.compress(as_csv(ANSWERS * 20_000))),
        ("ARENA_MAX_UNPACKED_MB", lambda: as_zip({"a": as_csv(ANSWERS * 20_000)})),
        ("ARENA_MAX_ROW_MB", lambda: b'model,prompt,answer\nP,Hi,"' + b"open\n" * 2**19),
        ("ARENA_MAX_ROW_MB", lambda: b'[{"model": "' + b"x" * 2**22),
        ("ARENA_MAX_ROW_MB", lambda: b'{"model": "' + b"x" * 2**22),
        ("ARENA_MAX_ROW_VALUES", lambda: as_csv(ANSWERS)),
        ("ARENA_MAX_ROW_VALUES", lambda: json_lines(ANSWERS)),
        ("ARENA_MAX_NESTING", lambda: json_lines([ANSWERS[0] | {"extra": [1]}])),
        ("ARENA_MAX_FILES", lambda: as_zip(dict.fromkeys("ab", as_csv(ANSWERS)))),
    ],
)
def test_each_limit_can_be_set_and_names_its_setting(read_files, monkeypatch, variable, content):
    monkeypatch.setenv(variable, "1")

    with pytest.raises(BadFile, match=f"limit of 1 .*{variable}"):
        read_files({"a": content()})


def test_a_file_that_unpacks_a_thousandfold_is_refused_by_default(read_files):
    with pytest.raises(BadFile, match="ARENA_MAX_UNPACKED_RATIO"):
        read_files({"a": gzip.compress(b"\n" * 2**20) * 20_000})


@given(
    st.dictionaries(st.text('a%"é', max_size=3), st.none() | st.booleans() | st.text(max_size=3))
)
def test_a_rows_digest_is_that_of_its_filled_cells(cells):
    filled = {key: cell for key, cell in cells.items() if cell not in (None, "")}

    assert Row(1, cells).digest() == text_digest(filled)


def test_sightings_tell_the_first_time_from_later_ones():
    seen, keys = CompactIndex(), range(100_000)

    assert {seen.first_row(str(key), key) for key in keys} == {None}
    assert [seen.first_row(str(key), 0) for key in keys] == list(keys)


def test_what_r_writes_for_a_gap_is_no_id_and_no_flag(read_files):
    [vote] = read_files({"a": f"{VOTES},voter,prompt_id,vote_id,blind\nP,Q,a,NA,NA,NA,NA"})

    assert (vote.voter, vote.prompt, vote.vote_id, vote.blind) == ("", None, "", True)


def test_a_row_of_letters_or_sides_is_not_taken_for_the_header(read_files):
    assert len(read_files({"a": "prompt,gpt-4o,claude-3\nQ1,A,A\nQ2,B,C"})) == 4
    with pytest.raises(FileQuestion, match="--map model_a=first --map model_b=second"):
        read_files({"a": "first,second,choice\nP,Q,left"})


def test_files_of_one_name_take_their_folders_names(read_files):
    files = {f"runs/{model}/final.csv": "prompt,answer\nWhy?,So." for model in "PQ"}

    assert [one.model for one in read_files(files)] == ["P", "Q"]
