import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_cli.core.errors import ConfigError
from agent_cli.core.files import decode, read_data

SAMPLES = {
    "cp932": ["東京", "品名,数量\r\nりんご,3\r\n", "①髙橋㈱,100", "ｱｲｳ,1\n"],
    "euc_jis_2004": ["品名,数量\nりんご,3\n"],
    "cp1252": ["café", "Müller;Straße\n", "name;prix\nCrème brûlée;4,50 €\n"],
    "utf_16": ["a", "品名\t数量\r\n"],
    "utf_8": [
        "",
        "plain",
        "name,price\nLiechtenstein,€470\n",
        "name,price\nRepública del Camerún,€776\n",
        "a,b\nx,$5\ny,€6",
        "£5 £6 £7",
        "a;b\n5 °C;½\n",
        "Duë Lönö-Seçbârü",
        "腑勘含渴",
        "é",
        "東京",
        "😀",
        "\x1b[31mred\x1b[0m",
        "<meta charset=cp1252>\nUn café",
        "Привет",
    ],
}


@pytest.mark.parametrize(
    ("encoding", "text"), [(name, text) for name, texts in SAMPLES.items() for text in texts]
)
def test_short_texts_are_read_as_they_were_saved(encoding, text):
    assert decode(text.encode(encoding)) == (text, encoding)


@pytest.mark.parametrize("encoding", ["cp932", "euc_jp", "utf_16", "utf_8"])
@pytest.mark.parametrize(
    "text",
    [
        "倉庫の鍵は事務所にあります。ＷｉＦｉは二階です。",
        "The order for the Tokyo office has been sent, and the note reads: 至急お願いします\n",
    ],
)
def test_japanese_mixed_with_latin_letters(encoding, text):
    assert decode(text.encode(encoding)).text == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Tea costs £5"),
        ("cp1252", "item,price\n" + "mug,£4.50\n" * 500),
        ("cp1252", "½ pint,5 °C,5 m²,£5–£7,¥500"),
        ("cp1252", "It’s “fine…” – O’Brien"),
        ("cp932", "item,price\n" + "mug,450円\n" * 500),
        ("cp932", "name,sum\nﾔﾏﾀﾞ ﾀﾛｳ,100\n"),
        ("cp1251", "товар,цена\nчай,5\n"),
        ("cp1250", "Zażółć gęślą jaźń"),
        ("gbk", "名称,数量\n苹果,3\n"),
        ("euc_kr", "이름,수량\n사과,3\n"),
        ("iso2022_jp", "棚卸は三月です。"),
    ],
    ids=lambda value: value[:12],
)
def test_older_encodings(encoding, text):
    assert decode(text.encode(encoding)).text == text


def test_too_little_to_tell_is_refused():
    with pytest.raises(ConfigError, match="save it as UTF-8"):
        decode("東京".encode("euc_jp"))


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
@settings(derandomize=True, deadline=None, database=None)
def test_any_utf_8_is_read_as_it_is(text):
    assert decode(text.encode()) == (text, "utf_8")


def test_a_mark_settles_it():
    for text in ("a,b\nx,$5\ny,€6", "25°C ±1", "½¼ ©®™ ×÷", "Roë Tôdî-Suçfäsé"):
        assert decode(text.encode("utf-8-sig")) == (text, "utf_8")


def test_the_first_letter_beyond_ascii_may_come_late():
    text = "a,b\n" * 9000 + "東京都,大阪府\n"
    assert decode(text.encode("cp932")).text == text


def test_a_file_loses_its_mark_and_its_carriage_returns(tmp_path):
    (tmp_path / "a.csv").write_bytes("é,1\r\nb,2\r".encode("utf-8-sig"))
    assert read_data(tmp_path / "a.csv") == "é,1\nb,2\n"


@pytest.mark.parametrize("data", [bytes(range(256)), b"a\0b", "plain".encode("utf-16-le")])
def test_what_is_not_text_is_refused_by_name(tmp_path, data):
    (tmp_path / "a.csv").write_bytes(data)
    with pytest.raises(ConfigError, match=r"a\.csv is binary.*save it as UTF-8"):
        read_data(tmp_path / "a.csv")
