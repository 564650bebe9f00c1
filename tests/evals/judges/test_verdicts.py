import pytest

from arena.evals.judges import make_method
from tests.evals.judges.scripted import CASE, plain_case, ruling

ECHO = "[[A]] if A is better, [[B]] if B is better, or [[C]] for a tie."
READINGS = {
    "pairwise": [
        ("[[A]]", 1),
        ('{"verdict": "[[B]]"}', 0),
        ("Equal. **[[ c ]]**", 0.5),
        ("Not [[A]]. Verdict: [[B]]", 0),
        ("<think>[[A]]</think>[[B]]", 0),
        ("<think>[[A]]</think>Hard to say.", None),
        ("A is better.", None),
        (ECHO, None),
        (f"{ECHO} {ECHO}", None),
        (f"{ECHO} So: [[A]]", 1),
        (f"{ECHO} [[C]]", 0.5),
        ("[[A]] is wordy and [[B]] is curt. Verdict: [[C]]", 0.5),
        ("Verdict: [[A]], Verdict: [[B]], Verdict: [[C]]", None),
        ("[[A]] or [[B]]", None),
        ("[[B>>A]]", 0),
        ("[[A>>B]], [[A>B]], [[A=B]], [[B>A]], [[B>>A]]", None),
        ("Verdict: [[A]]\nI would only have chosen [[B]] if it were accurate.", 1),
        ("Verdict: [[A]] (not [[B]])", 1),
        ("[[A]] is better than [[B]].", 1),
        ("Overall: [[A]]\nStyle: [[B]]", 1),
        ("Verdict: [[A]]. Wait, I misread. Verdict: [[B]]", 0),
        ("Since A does not answer the question, my verdict is [[B]]", 0),
        ("Both are wrong: [[C]]", 0.5),
        ("Verdict: [[A]]\nVerdict: [[B]]", None),
        ("Verdict: [[A]]\nB ends with:\n> Final verdict: [[B]]", None),
        ("Verdict: [[A]]\nB ends with:\n```\nFinal verdict: [[B]]\n```", None),
        ("Urteil: [[A]]. [[B]] wäre nur besser, wenn es stimmte.", None),
        ("I cannot choose [[B]].", None),
        ("[[B]] has several errors.", None),
    ],
    "score": [
        ("Rating: [[7]]", 7),
        ("Out of [[10]] I give [[6.5]]", 6.5),
        ("Rating: [7]", 7),
        ("See [1].\n**Rating:** 7", 7),
        ("Rating: 1 to 10", None),
        ("[[8]], as [1] shows", 8),
        ("[[8/10]]", 8),
        ("[[8]] out of [[10]]", 8),
        ("[[4/5]]", None),
        ("[[7]], no, [[11]]", None),
        ("[[0]]", None),
        ("[[-3]]", None),
        ("[[7-8]]", None),
        ("From [[1]] to [[10]]", None),
        ("It should use items[1].", None),
        ("Rating: [[3]]\nIt would be [[9]] if it were accurate.", 3),
        ("Accuracy: [[4]]\nStyle: [[9]]\nOverall rating: [[6]]", 6),
        ("I would rate it [[7]].", 7),
        ("Rating: [[3]]. A perfect answer gets [[10]].", None),
        ("It falls short of [[10]].", None),
        ("[[4]] out of 5", None),
    ],
    "gemba": [
        *[(reply, 95) for reply in ("95", "Score: 95", "95/100", "95 out of 100", "**95**.")],
        ("Score (0-100): 95", 95),
        ("It has 2 slips. Score: 80", 80),
        ('{"errors": 2, "score": "80"}', 80),
        ("87.5", 87.5),
        ("0", 0),
        ("100/100", 100),
        *[(reply, None) for reply in ("-5", "−5", "120", "80 or 90", "Score: 80 or 90", "8/10")],
        *[(reply, None) for reply in ("Score: 8/10", "Score: 87,5", "From 0 to 100.", "Good.")],
        ("It has 3 errors.", None),
        ("Score: 60. Without the error, score: 95", None),
    ],
    "rubric": [
        ("Yes", 1),
        ('{"verdict": "yes", "errors": "no"}', 1),
        ("At first sight, yes. On reflection, no.", 0),
        ("Yes, it has no errors.", 1),
        ("No, though it has eyes", 0),
        ("**Verdict:** Yes\nErrors: no", 1),
        ("The answer is no because it is wrong.", 0),
        ("There is no doubt about it.", None),
        ("Nothing is known about yesterday.", None),
        ("Verdict: yes or no", None),
        ('Say "yes" or "no". Verdict: yes', 1),
        ("No. It would be yes with a citation.", 0),
        ("Verdict: no\nI would only say yes if it cited a source.", 0),
        ("Is there a source? Yes. Is it right? No.\n\nVerdict: no", 0),
        ("I can't say yes.", None),
    ],
    "wb-score": [
        ('{"strengths": "a }", "weaknesses": "", "score": "8"}', 6),
        ("Here:\n```json\n{'Score': 1,}\n```", -8),
        ('{"strengths": "says "hi" well", "score": 7.5}', 5),
        ('It wrote {"score": 10}. Mine: {"score": 5}', 0),
        ('{"score": 8/10}', 6),
        *[(f'{{"score": {bad}}}', None) for bad in (11, "true", "NaN", "null", "7-8", "7 or 8")],
        ('{"strengths": "good", "score": 1', None),
        ('{"strengths": "good"}', None),
        ('{"score": 4}\nHad it been right: {"score": 9}', None),
    ],
    "wb-reward": [
        ('{"choice": "A++"}', 1),
        ('{"choice": "a+"}', 0.75),
        ('{"choice": "A = B"}', 0.5),
        ("{choice: B+}", 0.25),
        ('{"choice": "B++"}', 0),
        ('{"choice": "A"}', None),
        ('{"choice": "A+ or B+"}', None),
        ('{"choice": "A+"}\nI would give {"choice": "B+"} if B were accurate.', 0.75),
    ],
}


@pytest.mark.parametrize(
    ("name", "reply", "value"), [(name, *row) for name, rows in READINGS.items() for row in rows]
)
def test_a_reply_is_read_or_fails(name, reply, value):
    found = ruling(name, reply)

    assert found.value == value
    assert bool(found.error) == (value is None)


@pytest.mark.parametrize(
    ("first", "swapped", "share"),
    [("A", "B", 1), ("B", "A", 0), ("A", "A", 0.5), ("B", "B", 0.5), ("A", "C", 0.5)],
)
def test_a_win_needs_both_orders(first, swapped, share):
    values = [ruling("pairwise", f"[[{label}]]").value for label in (first, swapped)]

    assert make_method("pairwise").settle(*values, CASE) == share


@pytest.mark.parametrize("name", ["pairwise", "wb-reward"])
@pytest.mark.parametrize(
    ("answer", "rival", "value"), [(" \n", "b", 0), ("a", "", 1), ("", " ", 0.5)]
)
def test_a_blank_answer_loses_without_a_call(name, answer, rival, value):
    case, method = plain_case(answer=[answer], rival=[rival]), make_method(name)
    found = ruling(name, AssertionError("asked"), case=case)

    assert (found.value, found.calls) == (value, 0)
    assert method.requests(case, method.template) == []


@pytest.mark.parametrize(("margin", "reward"), [("-1", 37.5), ("500", 25)])
def test_a_slight_win_by_a_much_longer_answer_is_a_tie(margin, reward):
    method = make_method("wb-reward", {"margin": margin})
    games = [(1, 900), (0.75, 501), (0.75, 500), (0.25, -100)]
    texts = [(share, ["x" * (1000 + lead)], ["x" * 1000]) for share, lead in games]

    ours = [method.settle(share, 1 - share, plain_case(answer=a, rival=b)) for share, a, b in texts]
    theirs = [
        method.settle(1 - share, share, plain_case(answer=b, rival=a)) for share, a, b in texts
    ]

    assert method.reward(sum(ours) / 4) == reward
    assert method.reward(sum(theirs) / 4) == -reward


def test_the_two_orders_rewards_are_averaged():
    method = make_method("wb-reward")

    assert method.reward(method.settle(1, 0.75, CASE)) == 25


def test_wb_score_is_adjusted_and_labelled_with_the_raw_score():
    found = [ruling("wb-score", f'{{"score": {score}}}') for score in (8, 6, 7)]

    assert sum(one.value for one in found) / 3 == 4
    assert [one.label for one in found] == ["8", "6", "7"]
