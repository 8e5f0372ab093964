import pytest

from agent_cli.cli.options import Options
from agent_cli.cli.startup import configure, open_toolbox
from agent_cli.core.errors import ConfigError
from agent_cli.sessions.records import Setup


def test_options_reach_the_settings():
    options = Options(model="m", temperature=0.0, think=False, max_tokens=9, keep_alive="-1")
    sampling = configure(options).settings.sampling
    assert (sampling.temperature, sampling.think, sampling.max_tokens) == (0.0, False, 9)
    assert sampling.keep_alive == -1


def test_flags_beat_a_resumed_chat():
    settings = configure(Options(model="new"), Setup(model="old", system="Be brief.")).settings
    assert (settings.model, settings.system) == ("new", "Be brief.")


def test_a_resumed_chat_keeps_its_switches_unless_a_manifest_is_named():
    setup = Setup(no_tools=True, switches={"calculate": True, "since_deleted": True})
    assert list(open_toolbox(Options(), setup).enabled) == ["calculate"]
    assert list(open_toolbox(Options(no_tools=True), setup).enabled) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [("{", "not valid JSON"), ("[]", "must hold an object"), ('{"type": "text"}', r"at \$.type")],
)
def test_a_bad_schema_names_its_fault(tmp_path, text, words):
    (tmp_path / "s.json").write_text(text)
    with pytest.raises(ConfigError, match=words):
        configure(Options(schema=tmp_path / "s.json"))


def test_a_schema_may_be_saved_by_notepad(tmp_path):
    (tmp_path / "s.json").write_bytes(b'\xef\xbb\xbf{\r\n"type": "array"}\r\n')
    assert configure(Options(schema=tmp_path / "s.json")).settings.answer_schema == {
        "type": "array"
    }


def test_an_unknown_aid_is_refused():
    with pytest.raises(ConfigError, match="no aid named magic"):
        configure(Options(no_aid=["magic"]))
