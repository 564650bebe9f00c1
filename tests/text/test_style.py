import pytest

from arena.text.style import measure_style


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("# Title\n- **one**\n2. **two**", [1, 2, 2]),
        ("__one__ and **two**", [0, 0, 2]),
        ("**one __inside__ another**", [0, 0, 1]),
        ("```\n# comment\n**kwargs, **more**\n```", [0, 0, 0]),
    ],
)
def test_headers_items_and_bold_spans_are_counted_outside_code(text, counts):
    assert measure_style(text) == [len(text), *counts]
