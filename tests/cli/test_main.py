import pytest

from agent_cli import __version__


def test_version(agent):
    assert agent("--version").stdout == f"agent {__version__}\n"


@pytest.mark.parametrize(
    ("word", "advice"), [("modles", "Did you mean 'models'?"), ("what is 2+2", "agent ask")]
)
def test_an_unknown_command_gets_advice(agent, word, advice):
    done = agent(word)
    assert (done.returncode, done.stdout) == (2, "")
    assert advice in done.stderr


@pytest.mark.parametrize(
    ("line", "offered"), [("agent eng", "engine"), ("agent ask --dry", "--dry-run")]
)
def test_shell_completion(agent, line, offered):
    words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    assert agent(env={"_AGENT_COMPLETE": "complete_bash", **words}).stdout.split() == [offered]


def test_a_named_host_that_is_down_starts_nothing(agent, home, closed_host):
    done = agent("ask", "--yes", "hi")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: ")
    assert closed_host in done.stderr
    assert not (home / "engine").exists()
