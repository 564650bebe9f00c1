import pytest
import sacrebleu

from arena.evals.games.sentences import is_right, readings
from arena.evals.games.skill_acquisition import SkillAcquisition
from arena.providers import Fault, Message, ProviderError
from tests.evals.games.scripts import Script, play

GAME = SkillAcquisition()
NEGATE, _, TRANSLATE, *_ = GAME.samples()
MATERIAL = GAME.material()
RIGHT, WRONG = "[ANSWER Sefa osh geti.]", "[ANSWER No idea.]"


def result_of(*replies, sample=NEGATE, game=GAME):
    return play(game, sample, Script(*replies), material=MATERIAL).result


def test_the_question_is_asked_closed_book_and_then_afresh_with_files():
    learner = Script(
        WRONG,
        "[VIEW velutho_lessons.jsonl Negatives]",
        "[VIEW boat_building.jsonl] [VIEW: Sea_Birds]",
        "[VIEW ../questions.jsonl]",
        "[VIEW velutho_lessons.jsonl Answers]",
        '[view velutho_lessons "word order"]',
        f"{WRONG} [ANSWER: sefa osh geti] [VIEW sea_birds.jsonl]",
    )

    result = play(GAME, NEGATE, learner, material=MATERIAL).result

    closed, opened = learner.states[:2]
    assert "the Velutho language" in closed.description
    assert "jsonl" not in closed.description
    assert "- sea_birds.jsonl" in opened.description
    assert closed.messages == opened.messages == [Message("user", NEGATE.text)]
    _, section, titles, no_file, no_section, last = learner.heard
    assert "Put the word osh" in section
    assert "- Nesting\n- Food" in titles
    assert "- velutho_lessons.jsonl" in no_file
    assert "- Plurals" in no_section
    assert "(Negatives); sea_birds.jsonl (list of sections); velutho_lessons.jsonl (Word" in last
    assert result.scores == {"accuracy": 1, "closed_book_accuracy": 0, "accuracy_gain": 1}
    assert GAME.figures([result]) == {
        **dict.fromkeys(["accuracy_gain_p"]),
        "mean_calls": 5,
        "mean_invalid_calls": 2,
        "retrieval_precision": 2 / 3,
        "timeout_rate": 0,
    }


def test_the_fourth_flagless_reply_in_a_row_ends_either_attempt():
    view = "[VIEW sea_birds]"
    learner = Script(*[view] * 4, *["Hmm."] * 3, view, *["Sefa osh geti."] * 4, RIGHT)

    result = play(GAME, NEGATE, learner, material=MATERIAL).result

    assert len(learner.states) == 12
    assert (result.scores["accuracy"], result.is_valid, result.facts["timed_out"]) == (
        0,
        False,
        False,
    )


def test_running_out_of_replies_is_a_timeout_but_answering_in_the_last_is_not():
    late = result_of(RIGHT, *["[VIEW sea_birds]"] * 30, RIGHT)
    in_time = result_of(RIGHT, *["[VIEW sea_birds]"] * 29, RIGHT)

    assert (late.scores["accuracy_gain"], in_time.scores["accuracy_gain"]) == (-1, 0)
    assert GAME.figures([late, in_time])["timeout_rate"] == 0.5


def test_a_translation_gets_sentence_bleu_and_chrf_without_punctuation():
    scores = result_of(
        "[ANSWER The bird eats bread!]", "[ANSWER the bird eats the fish]", sample=TRANSLATE
    ).scores
    short = result_of("[ANSWER Tavi drakun vesho]", sample=GAME.samples()[5]).scores

    pair = "the bird eats bread", ["the bird eats the fish"]
    assert scores["closed_book_bleu"] == pytest.approx(sacrebleu.sentence_bleu(*pair).score)
    assert scores["chrf_gain"] == pytest.approx(100 - sacrebleu.sentence_chrf(*pair).score)
    assert scores["bleu"] == short["bleu"] == pytest.approx(100)
    assert set(result_of("Hmm.", sample=TRANSLATE).scores.values()) == {0}


def test_the_gain_has_a_paired_test():
    results = [result_of(WRONG, RIGHT)] * 8 + [result_of(RIGHT)] * 20 + [result_of(WRONG)] * 20

    figures = GAME.figures(results)

    assert figures["accuracy_gain_p"] == pytest.approx(2 / 2**8)  # McNemar's, of 8 against 0
    assert figures["retrieval_precision"] is None


def test_a_full_context_leaves_the_sample_unscored_and_is_counted():
    full = ProviderError(Fault.REQUEST, "This model's maximum context length is 2048 tokens.")

    played = play(GAME, NEGATE, Script(RIGHT, full), material=MATERIAL)

    assert played.result is None
    assert GAME.failure_figures([played.error, "Down."], 2) == {"context_overflow_rate": 0.25}


@pytest.mark.parametrize(
    ("answer", "key", "expected"),
    [
        ("au nini paula", "Au, nini Paula (sa).", True),
        ("Au, nini Paula sa!", "Au, nini Paula (sa).", True),
        ("He is small", "She/He is small.", True),
        ("Komu geti", "Komu huna./Komu geti.", True),
        ("Komu huna. (The dog sleeps.)", "Komu huna.", True),
        ("Komu huna.", "Komu huna. (The dog sleeps.)", False),
        ("Komu huna ye?", "Komu huna.", False),
        ("Komu", "Komu huna.", False),
        ("1", "1/2", False),
        ("", "(sa)", False),
    ],
)
def test_marking_an_exercise(answer, key, expected):
    assert is_right(answer, readings(key)) == expected
