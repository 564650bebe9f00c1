import pytest

from ratings.significance import compare, in_words, spell_p
from tests.ratings.significance.samples import outcomes

BEHIND = compare(*outcomes(200, 32, 64, 114), all_tests=False)


@pytest.mark.parametrize(
    ("p", "words"),
    [
        (0.0014245, "p = 0.0014"),
        (0, "p < 0.0001"),
        (1, "p = 1"),
        (0.999, "p > 0.99"),
        (0.0497, "p = 0.0497"),
        (0.0499999, "p < 0.05"),
        (0.0503, "p = 0.0503"),
    ],
)
def test_p_is_never_rounded_to_zero_one_or_the_threshold(p, words):
    assert spell_p(p) == words


def test_the_leader_is_named_first_with_a_positive_gap():
    said = in_words(BEHIND, "Flash", "Pro", spell="{:.1%}".format, spell_gap="{:.2f}".format)

    assert (said.headline, said.is_clear) == ("Pro scores higher than Flash", True)
    assert "Pro scores 64.4% and Flash 56.6%, a gap of 0.08" in said.text
    assert "0.03 to 0.13" in said.text
    assert "exact McNemar test, two-sided p = 0.0014" in said.text


def test_the_corrected_p_decides_and_is_named():
    said = in_words(BEHIND, "X", "Y", p_adjusted=0.064, comparisons=45)

    assert (said.headline, said.is_clear) == ("No clear difference between X and Y", False)
    assert "p = 0.064 after correcting for 45 comparisons" in said.text
    assert "does not rule out" in said.text
    assert "equal" not in said.text


def test_an_uncorrected_p_among_many_says_so():
    assert "not corrected for 45 comparisons" in in_words(BEHIND, "X", "Y", comparisons=45).text


def test_a_single_item_gets_no_verdict():
    said = in_words(compare([1], [0]), "X", "Y")

    assert not said.is_clear
    assert "at least 2 shared items" in said.text
