import pytest

from arena.boards.rate_file import rate_file
from arena.formats import encoding
from arena.formats.options import ReadOptions
from arena.formats.reader import DataFile
from arena.util.errors import BadFile

WESTERN = "café – “ok”"
HEADER = "model,prompt,answer\n"
PLAIN_ROWS = "P,Why is it so?,Because it is.\n" * 500


@pytest.fixture
def saved(tmp_path):
    def saved(content, **options):
        (path := tmp_path / "a.csv").write_bytes(content)
        return DataFile(path, ReadOptions(**options))

    return saved


def last_answer(file):
    return list(file.records())[-1].messages[0].text


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize(
    "text", [WESTERN, "plain", "€10", "Ã©", "日本語", "<meta charset=cp1252>é", "a+AGE-b"]
)
def test_unicode_is_read_as_written_with_no_note(saved, codec, text):
    file = saved(f"{HEADER}P,Hi,{text}\n".encode(codec))

    assert (last_answer(file), file.advice()) == (text, [])


@pytest.mark.parametrize("text", [WESTERN, r"Un café\nou un thé\n", "Grüße", "è vero", "20 °C"])
def test_windows_1252_is_read_and_named(saved, text):
    file = saved(f"{HEADER}P,Hi,{text}\n".encode("cp1252"))

    assert last_answer(file) == text
    assert file.advice() == [
        "Read as Windows-1252. If letters look wrong, name the encoding (--encoding NAME)."
    ]


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("cp1251", "Сегодня хорошая погода."),
        ("cp932", "今日は天気がいいです。"),
        ("cp949", "오늘은 날씨가 좋습니다."),
        ("gb18030", "今天的天气很好。"),
    ],
)
def test_another_script_is_never_read_as_windows_1252(saved, codec, text):
    with pytest.raises(BadFile, match=f"--encoding {codec}"):
        last_answer(saved(f"{HEADER}P,Hi,{text}\n".encode(codec)))


def test_a_named_encoding_is_obeyed(saved):
    file = saved(f"{HEADER}P,Hi,Łódź\n".encode("cp1250"), encoding="cp1250")

    assert (last_answer(file), file.advice()) == ("Łódź", [])


@pytest.mark.parametrize("codec", ["utf-8", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("sample_bytes", [100, len(HEADER + PLAIN_ROWS + "P,Hi,") + 1])
def test_unicode_may_go_on_after_the_sample_or_be_cut_by_it(
    saved, monkeypatch, sample_bytes, codec
):
    monkeypatch.setattr(encoding, "SAMPLE_BYTES", sample_bytes)

    assert last_answer(saved(f"{HEADER}{PLAIN_ROWS}P,Hi,日本\n".encode(codec))) == "日本"


def test_a_bad_byte_after_the_sample_is_refused_with_its_line(saved, monkeypatch):
    monkeypatch.setattr(encoding, "SAMPLE_BYTES", 100)
    content = f"{HEADER}{PLAIN_ROWS}P,Hi,{WESTERN}\n{PLAIN_ROWS}".encode("cp1252")

    with pytest.raises(BadFile, match=r"a\.csv: line 502 is not UTF-8 .*--encoding"):
        last_answer(saved(content))


def test_a_board_from_a_file_names_its_code_page(saved):
    votes = "model_a,model_b,winner\n" + "modèle,Q,a\nQ,modèle,a\n" * 3
    file = saved(votes.encode("cp1252"))

    board = rate_file(file, cluster="auto", rounds=10, seed=0, style=False, anchor=None)

    assert (
        "Read as Windows-1252. If letters look wrong, name the encoding (--encoding NAME)."
        in board.warnings
    )
