"""Which voters' names belong to their source, and which spellings are one name."""

from collections import Counter

import pytest

from arena.formats.collection import open_collection
from arena.formats.options import ReadOptions
from arena.formats.remarks import RowRemarks
from arena.formats.voter_names import is_pseudonym, is_real_name


@pytest.mark.parametrize(
    "name",
    ["1", "007", "voter-12", "rater_3", "annotator1", "P4", "Rater B", "arena_user_973", "B",
     "voter-123456789", "Anonymous"],
)  # fmt: skip
def test_a_number_or_a_role_is_a_pseudonym(name):
    assert is_pseudonym(name)
    assert not is_real_name(name)


@pytest.mark.parametrize("name", ["Ann", "ANN LEE", "o'neil", "Zoë", "王伟", "Ann.Lee@example.com"])
def test_a_real_name_is_none(name):
    assert not is_pseudonym(name)
    assert is_real_name(name) == (name != "王伟")  # which has no case to differ in


@pytest.mark.parametrize(
    "name", ["A3OCJJMRKAIJZA", "5f3c9a1e77b0", "20240117", "aBcDeF", "bob1987"]
)
def test_an_id_is_one_voter_and_keeps_its_case(name):
    assert not is_pseudonym(name)
    assert not is_real_name(name)


VOTES = """model_a,model_b,winner,voter,prompt_id,prompt_set,category,source
alpha,BETA,a,ann,1,Set,Maths,LAB
beta,alpha,a,Ann,1,set,maths,lab
ｂｅｔａ,alpha,a,Ann,2,set,maths,lab
Beta,beta,a,aB3x,2,set,maths,lab
alpha,beta,a,Ab3x,2,set,maths,lab
"""


@pytest.mark.parametrize("in_batches", [False, True])
def test_each_name_takes_its_most_frequent_spelling(tmp_path, in_batches):
    (tmp_path / "votes.csv").write_text(VOTES, encoding="utf-8")
    [file] = open_collection([(tmp_path / "votes.csv", "votes.csv")], ReadOptions()).files
    remarks = RowRemarks(skip_bad_rows=True)

    if in_batches:
        votes = [vote for batch in file.vote_batches(remarks) for vote in batch.records()]
    else:
        votes = list(file.records(remarks))

    sides = Counter(name for vote in votes for name in (vote.model_a, vote.model_b))
    assert sides == {"alpha": 4, "beta": 4}
    assert [vote.voter for vote in votes] == ["Ann", "Ann", "Ann", "Ab3x"]
    assert {(one.prompt.prompt_set, one.prompt.category, one.source) for one in votes} == {
        ("set", "maths", "lab")
    }
    assert sum("'BETA' is read as the model 'beta'" in note for note in remarks.advice) == 1
    assert [(error.row, "is on both sides" in str(error)) for error in remarks.refusals] == [
        (5, True)
    ]
