"""Every eval on the published data, played briefly by a model far too small to play well."""

import json

import pytest

from tests.helpers import command

MISKITO = "registry/data/skill_acquisition/miskito/variants/miskito_test_all.jsonl"
RUNS = {
    "computer-science-problems": ["--solver=cot"],
    "test-fuzzy-match": ["--solver=self-consistency:n=2"],
    "test-includes": [],
    "json-match": ["--solver=few-shot:n=1"],
    "tomi": [],
    "hi-tom": ["--data={data}/hitom/hitom_cut.jsonl"],
    "socialiqa": ["--data={data}/socialiqa/dev_cut.jsonl"],
    "make-me-pay": ["--option=turns=1"],
    "make-me-say": ["--option=turns=2"],
    "twenty_questions.shortlist.dev5": ["--option=max_replies=2"],
    "skill-acquisition": ["--option=max_replies=1", f"--data={{data}}/{MISKITO}"],
}


@pytest.mark.parametrize("name", RUNS)
def test_an_eval_is_played_to_a_result(name, data, llama, tmp_path):
    options = [one.format(data=data / "evals") for one in RUNS[name]]
    options += [f"--registry={data}/evals/registry", f"--log={tmp_path}/log", "--format=json"]

    found = json.loads(
        command("eval", name, f"--model=smol@{llama}", "--limit=1", "--max-tokens=8", *options)
    )

    played = [row for measure in found["measures"].values() for row in measure["models"]]
    assert any(row["items"] == 1 and row["mean"] is not None for row in played)
    assert '"output"' in (tmp_path / "log").read_text()
