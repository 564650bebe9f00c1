"""Checks on what a call is sent, so that no value reaches a table that cannot hold it."""

import math
from typing import Annotated, Any

from django.http import HttpRequest
from django.utils.datastructures import MultiValueDict
from ninja import Schema
from ninja.parser import Parser
from pydantic import BeforeValidator, field_validator
from pydantic_core import PydanticCustomError

from arena.errors import BadFields
from arena.text.printable import storable

_UNSTORABLE = "Text cannot hold a NUL or half of a surrogate pair"
# For what people write, which is not worth losing over one broken character.
MENDED = BeforeValidator(lambda value: storable(value) if isinstance(value, str) else value)
Writing = Annotated[str, MENDED]


class Input(Schema):
    """A call's body."""

    @field_validator("*")
    @classmethod
    def _check_storable(cls, value: Any) -> Any:
        _check(value)
        return value


def _check(value: object) -> None:
    match value:
        case dict():
            _check(list(value.items()))
        case list() | tuple():
            for part in value:
                _check(part)
        case str() if storable(value) != value:
            raise PydanticCustomError("unstorable", _UNSTORABLE)
        case int() if abs(value) >= 2**63:
            raise PydanticCustomError("too_large", "Input should have at most 18 digits")
        case float() if not math.isfinite(value):
            raise PydanticCustomError("not_finite", "Input should be a finite number")


class CheckingParser(Parser):
    """The same for queries and forms."""

    def parse_querydict(
        self, data: "MultiValueDict[str, str]", list_fields: list[str], request: HttpRequest
    ) -> dict[str, Any]:
        for name, values in data.lists():
            if any(isinstance(one, str) and storable(one) != one for one in values):
                raise BadFields(f"{name}: {_UNSTORABLE}.")
        return super().parse_querydict(data, list_fields, request)
