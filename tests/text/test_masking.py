import json

import pytest

from arena.text.masking import masked, places_when_masked

FILLER = "a1B2" * 9  # joined here, so that no scanner takes this file for a leak


@pytest.mark.parametrize(
    ("secret", "mask"),
    [
        *((one, "[email]") for one in ("ann.lee+x@mail.example.org", "zoë@example.org")),
        *(
            (one, "[phone]")
            for one in (
                *("+44 20 7946 0958", "+1 (202) 555-0143", "+12025550143", "(202) 555-0143"),
                *("202-555-0143", "202.555.0143", "020 7946 0958", "01 99 00 12 34"),
            )
        ),
        *((prefix + FILLER, "[key]") for prefix in ("sk-", "sk-ant-api03-", "hf_", "ghp_")),
        ("AKIA" + FILLER.upper()[:16], "[key]"),
        ("-----BEGIN {0}-----\n{1}\n-----END {0}-----".format("RSA PRIVATE KEY", FILLER), "[key]"),
    ],
)
def test_what_is_private_is_masked_and_its_sentence_kept(secret, mask):
    assert masked(f"Use {secret}, then stop.") == f"Use {mask}, then stop."


def test_a_word_before_it_gives_away_what_has_no_shape():
    text = f'api_key = "{FILLER}"; call me on 2025550143'

    assert masked(text) == 'api_key = "[key]"; call me on [phone]'


@pytest.mark.parametrize(
    "text",
    [
        "On 2025-03-31 at 14:05, 1,234,567 + 7654321 = 8888888 and pi is 3.14159265358.",
        "192.168.100.200, ISBN 978-3-16-148410-0, version 10.0.19041, 100 200 300",
        "@property, a @ b.T, sk-learn-is-a-nice-library, token = tokenizer.encode_plus(text)",
    ],
)
def test_ordinary_figures_and_code_are_left(text):
    assert masked(text) == text


@pytest.mark.parametrize("depth", [0, 1, 2])
@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"to": "zoë@exämple.org"}, {"to": "[email]"}),
        (["Hi,\nann@example.org\t+12025550143"], ["Hi,\n[email]\t[phone]"]),
        ({"api_key": FILLER, "path": "C:\\"}, {"api_key": "[key]", "path": "C:\\"}),
        ({"token": 12345678901234567, "id": 2025550143}, {"token": "[key]", "id": 2025550143}),
        ({"homePhone": 2025550143, "hotel": 1234567}, {"homePhone": "[phone]", "hotel": 1234567}),
        ({"phone_number": "2025550143"}, {"phone_number": "[phone]"}),
        (["-----BEGIN {0}-----\n{1}\n-----END {0}-----".format("PRIVATE KEY", FILLER)], ["[key]"]),
    ],
)
def test_json_stays_valid_and_its_escapes_hide_nothing(value, expected, depth):
    for _ in range(depth + 1):
        value, expected = json.dumps(value), json.dumps(expected)

    assert masked(value) == expected


def test_an_address_is_found_in_a_url_and_in_json_that_is_cut_off():
    assert masked("https://x.org/?to=ann%40example.org&n=1") == "https://x.org/?to=[email]&n=1"
    assert masked(r'{"to": "ann\u0040example.org", "bo') == '{"to": "[email]", "bo'


def test_places_move_with_the_text():
    text = "Ask ann@example.org now."

    places = places_when_masked(text, [0, 4, 7, 19, len(text)])

    assert [masked(text)[:place] for place in places] == [
        *("", "Ask ", "Ask [email]", "Ask [email]", "Ask [email] now.")
    ]
