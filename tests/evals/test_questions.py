import pytest

from arena.evals.games.reading import json_lines
from arena.evals.registry import find_eval, make_eval
from arena.providers import Fault, Message, ProviderError
from arena.providers.provider import OUT_OF_TOKENS
from arena.util.errors import UserError
from tests.evals.answering import answered, jsonl, mark


@pytest.fixture
def questions(tmp_path):
    def read(*rows, **options):
        return find_eval("match", data=jsonl(tmp_path / "q.jsonl", *rows), options=options)

    return read


def said(role, content, **rest):
    return {"role": role, "content": content, **rest}


def test_named_examples_become_turns_and_extra_keys_tags(questions):
    turns = [
        said("system", "Be brief."),
        said("system", "1 + 1?", name="example_user"),
        said("system", "2", name="example_assistant"),
        said("user", "2 + 2?"),
    ]
    entry = questions({"input": turns, "ideal": ["four", 4], "source": "school"})
    played, (chat,) = answered(entry, "4")

    assert chat == [
        Message("system", "Be brief."),
        Message("user", "1 + 1?"),
        Message("assistant", "2"),
        Message("user", "2 + 2?"),
    ]
    assert played.result.scores == {"accuracy": 1}
    assert entry.samples[0].text == "Be brief.\n\n2 + 2?"
    assert entry.samples[0].data["tags"] == {"source": "school"}


def test_a_question_in_a_system_message_is_asked_by_the_user(questions):
    entry = questions({"input": [said("system", "Add."), said("system", "2 + 2?")], "ideal": "4"})

    assert answered(entry, "4")[1] == [[Message("system", "Add."), Message("user", "2 + 2?")]]


def test_pairenas_own_columns_work_with_any_grader(questions):
    row = {"Prompt ID": 7.0, "prompt": "Pick.\nA. x\nB. y", "reference": "B", "category": "c"}
    entry = questions(row | {"cluster": 3}, grader="choice")
    (sample,) = entry.samples

    assert (sample.id, sample.category, sample.cluster, sample.chance) == ("7", "c", "3", 0.5)
    assert [mark(entry, reply) for reply in ("The answer is B", "A", "Who knows")] == [1, 0, None]


def test_ids_survive_new_rows_and_equal_questions_stay_apart(questions):
    first, second = {"input": "a", "ideal": "1"}, {"input": "b", "ideal": "2"}
    before = [sample.id for sample in questions(first, first).samples]
    after = [sample.id for sample in questions(second, first, first).samples]

    assert after[1:] == before
    assert len(set(after)) == 3


def test_a_graders_options_are_the_evals(questions):
    entry = questions({"input": "?", "ideal": "Oslo"}, **{"ignore-case": "yes", "rule": "standard"})

    assert entry.options == {"ignore_case": "true"}
    assert make_eval("questions", entry.options).marker == entry.game.marker
    assert mark(entry, "OSLO") == 1
    with pytest.raises(UserError, match="no option 'tolerance'"):
        make_eval("questions", {"tolerance": "1"})


def test_an_unusable_ideal_is_unscored_but_running_out_of_tokens_is_invalid(questions):
    entry = questions({"input": "a", "ideal": "x"}, {"input": "b", "ideal": 2}, grader="numeric")
    played, _ = answered(entry, "2")

    assert played.result is None
    assert "'x' cannot be used" in played.error
    assert entry.notes[0].startswith("1 of 2 samples cannot be scored")
    assert mark(entry, ProviderError(Fault.EMPTY, OUT_OF_TOKENS), entry.samples[1]) is None


def test_a_corpus_grader_has_its_scale_and_a_corpus_figure(questions):
    entry = questions({"input": "?", "ideal": "the cat sat on the mat"}, grader="bleu")
    result = answered(entry, "the cat sat on the mat")[0].result

    assert entry.game.measures["score"].best == 100
    assert entry.game.figures([result]) == {"Corpus bleu": pytest.approx(100)}


@pytest.mark.parametrize("ideal", [[{"a": 1}, 2], '[{"a": 1}, 2]', ["[0]", '[{"a": 1}, 2]']])
def test_a_json_ideal_is_a_value_or_texts_that_spell_values(questions, ideal):
    entry = questions({"input": "?", "ideal": ideal}, grader="json")

    assert [mark(entry, reply) for reply in ('[{"a":1},2]', '{"a": 1}')] == [1, 0]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "no rows"),
        ("input,ideal\na,b", "row 1: this is not valid JSON"),
        ('\n{"input": "a", "ideal": "b"\n{}', "row 2: this is not valid JSON"),
        ('{"input": "a"}', "no ideal or reference"),
        ('{"input": " ", "ideal": "b"}', "input is empty"),
        ('{"input": ["a"], "ideal": "b"}', "must be text or a list"),
        (
            '{"input": [{"role": "assistant", "tool_calls": [{"name": "f"}]}], "ideal": "b"}',
            "other than text",
        ),
        ('{"input": [{"role": "tool", "content": "a"}], "ideal": "b"}', "role 'tool'"),
        ('{"input": [{"role": "user", "content": [{"image": 1}]}], "ideal": "b"}', "than text"),
        ('{"input": "a", "ideal": ""}', "can use no ideal"),
        ('{"prompt_id": 1, "input": "a", "ideal": "b"}\n' * 2, "row 2: row 1 has the prompt_id"),
        pytest.param("[" * 5000, "nested too deeply", id="deep"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_a_bad_file_is_refused_with_its_name(tmp_path, text, problem):
    (path := tmp_path / "q.jsonl").write_text(text)

    with pytest.raises(UserError, match=rf"q\.jsonl.*{problem}"):
        find_eval("match", data=path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("form", ["\r\n{}\r\n", "[\n{},\n{}]", '{{"data": [{}]}}'])
def test_rows_are_read_however_they_were_saved(tmp_path, encoding, form):
    row, path = r'{"input": "é\u0000", "ideal": 1.50, "gap": NaN}', tmp_path / "q.json"
    path.write_bytes(form.format(row, row).encode(encoding))

    assert next(json_lines(path))[1] == {"input": "é\ufffd", "ideal": 1.5, "gap": None}
    assert find_eval("match", data=path).samples[0].reference == ("1.50",)
