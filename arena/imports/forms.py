"""The options of a load, and the choice of a use for each column, as forms."""

from typing import Any

from django import forms
from django.http import QueryDict

from arena.formats import plain
from arena.formats.mapping import parse_column_map
from arena.formats.options import parse_winners
from arena.formats.records import MAX_NAME_LENGTH
from arena.imports.job import LoadRequest
from arena.jobs.models import Job
from arena.util.errors import UserError
from arena.util.names import column_key, quoted
from arena.web.pages import cleaned

WIDE = "wide"
USES = [("", "As it is"), *((name, name) for name in plain.FIELDS), (WIDE, "one model’s answers")]


def _name(label: str, help_text: str) -> forms.CharField:
    return forms.CharField(
        required=False, max_length=MAX_NAME_LENGTH, label=label, help_text=help_text
    )


def _choice(label: str, **choices: str) -> forms.ChoiceField:
    named = [(value.replace("_", "-"), text) for value, text in choices.items()]
    return forms.ChoiceField(
        required=False, label=label, choices=[("", "Tell from the file"), *named]
    )


class OptionsForm(forms.Form):
    model = _name(
        "Model (--model)", "For answers with no model column. By default, the file’s name."
    )
    prompt_set = _name(
        "Prompt set (--prompt-set)", "Keeps these prompt ids apart from those of another data set."
    )
    source = _name(
        "Source (--source)",
        "Where votes or scores are from. Write judge:NAME for a model’s verdicts.",
    )
    winners = forms.CharField(
        required=False,
        label="Winner labels (--winner)",
        help_text="If the file has its own, for example: 0=model_a, 1=model_b, 2=tie",
    )
    dates = _choice("Dates (--dates)", day_first="Day first", month_first="Month first")
    decimal = _choice("Decimal mark (--decimal)", comma="Comma", point="Point")
    encoding = _name("Encoding (--encoding)", "Such as cp1251, if letters come out wrong.")
    baseline = _name("Baseline (--baseline)", "For Arena-Hard judgments that name none.")
    columns = forms.CharField(
        required=False,
        label="Further columns (--map)",
        help_text="Also parts of a cell, as in answer=response.text. context= leaves that out.",
    )
    prompts_only = forms.BooleanField(
        required=False, label="Read only the prompts (--prompts-only)"
    )


def asked_for(data: QueryDict) -> LoadRequest:
    """The options, with each `column` that was given a `use` beside it."""
    options = cleaned(OptionsForm(data))
    pairs, wide = list(filter(str.strip, options.pop("columns").split(","))), []
    chosen: dict[str, str] = {}
    for column, use in zip(data.getlist("column"), data.getlist("use"), strict=False):
        if use == WIDE:
            wide.append(column)
        elif use and column_key(chosen.setdefault(use, column)) != column_key(column):
            raise UserError(
                f"Both {quoted(chosen[use])} and {quoted(column)} are chosen as {use}. Choose one, "
                "or upload the files apart."
            )
    # A column called "system" may also be the model, so that choice counts even under its own name.
    pairs += [
        f"{use}={name}"
        for use, name in chosen.items()
        if column_key(name) != column_key(use) or use == "system"
    ]
    winners = parse_winners(filter(str.strip, options.pop("winners").split(",")))
    return LoadRequest([], parse_column_map(pairs), wide=wide, winners=winners, **options)


def form_for(job: Job) -> tuple[OptionsForm, list[dict[str, Any]]]:
    """A preview's options, and its tables with the use chosen or proposed for each column."""
    asked, shown = LoadRequest(**job.arguments), set[str]()
    tables: list[dict[str, Any]] = []
    for table in job.result.get("tables", []):
        is_unknown = job.error.startswith(f"{table['file']}: cannot tell")
        mapping = (table["proposal"] if is_unknown else {}) | asked.columns
        uses = {column_key(name): use for use, name in mapping.items()}
        uses |= dict.fromkeys(map(column_key, asked.wide), WIDE)
        if table["columns"] and all(table["columns"] != one["columns"] for one in tables):
            columns = [(name, uses.get(column_key(name), "")) for name in table["columns"]]
            tables.append(table | {"uses": columns, "is_proposed": is_unknown})
            shown.update(map(column_key, table["columns"]))
    others = {use: name for use, name in asked.columns.items() if column_key(name) not in shown}
    initial = vars(asked) | {"columns": _pairs(others), "winners": _pairs(asked.winners)}
    return OptionsForm(initial=initial), sorted(tables, key=lambda one: not one["is_proposed"])


def _pairs(mapping: dict[str, str]) -> str:
    return ", ".join(map("=".join, mapping.items()))
