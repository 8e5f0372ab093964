import pytest

from agent_cli.core.errors import ConfigError
from agent_cli.personal.skills import load_skills
from tests.scripted import Raw


def test_a_skill_is_a_saved_prompt(begin, skill, sent):
    skill("quote", body="Quote $1,000 for $ARGUMENTS, politely.")
    skill("fix-up", body="Mend the grammar.")
    skill("help", body="Not the command.")
    begin()("/quote a $ARGUMENTS lamp")
    assert sent("user") == "Quote $1,000 for a $ARGUMENTS lamp, politely."
    begin(skill="fix-up")("me wants")
    assert sent("user") == "Mend the grammar.\n\nme wants"
    assert "/skill:help" in begin()("/skills")
    with pytest.raises(ConfigError, match="The skills are: fix-up, help, quote"):
        begin(skill="nope")


def test_the_later_folder_wins_and_loose_yaml_is_read(skill, tmp_path):
    own = skill("no", "Mine.")
    near = skill("no", "Use when: asked. Also: later", under="elsewhere")
    (tmp_path / "skills").mkdir()
    (tmp_path / "skills" / "no").symlink_to(near.parent)
    (found,) = load_skills([own.parents[1], tmp_path / "skills"], pytest.fail)
    assert (found.name, found.description) == ("no", "Use when: asked. Also: later")


def test_a_long_body_is_cut_by_relevance_or_refused(begin, skill, sent):
    topics = ("apples", "boats", "clocks", "drums", "eels", "forks")
    skill("big", body="Opening.\n" + "".join(f"## On {t}\n{'Text here. ' * 200}\n" for t in topics))
    enter = begin(num_ctx=4096, no_tools=True)
    assert "Use --num-ctx 16384" in enter("/big")
    assert "is cut" in enter("/big a fork")
    assert "Opening." in sent("user") and "On forks" in sent("user") and "eels" not in sent("user")


def test_the_file_that_a_skill_names_for_the_task_comes_with_it(begin, skill, write, sent):
    body = "Read `faq.md` for questions.\nRead `news.md` for newsletters.\nRead ../out.md for keys."
    folder = skill("comms", body=body).parent
    for name in ("faq", "news", "../out"):
        write(folder / f"{name}.md", f"Text of {name}.")
    begin()("/comms a newsletter about keys")
    assert "Text of news." in sent("user") and sent("user").count("Text of") == 1


def test_one_skill_is_chosen_and_a_greeting_costs_nothing(begin, skill, server, sent):
    for number in range(50):
        skill(f"job{number}", f"Write report kind{number}.", f"Secret step {number}.")
    skill("manual", "Write report kind7.", more="disable-model-invocation: true\n")
    enter = begin(no_tools=True)
    enter("Hello")
    assert len(server.chats) == 1 and "job" not in str(server.chats)
    server.add('"job7"')
    assert "Using job7" in enter("Write a report of kind7")
    assert len(server.chats) == 3 and "manual" not in str(server.chats)
    assert "Secret step 7." in sent("user") and sent("user").count("Secret") == 1
    enter("Thanks")
    assert "Secret" not in sent("user")
    enter("/job3 a report")
    assert len(server.chats) == 5


def test_none_and_a_skill_that_cannot_fit_leave_the_turn_alone(begin, skill, server, sent):
    skill("big", "Write reports.", "Long text. " * 3000)
    enter = begin(no_tools=True, num_ctx=4096)
    server.add('"none"', "Fine.", '"big"')
    assert "Using" not in enter("What is a report?")
    said = " ".join(enter("Write a report").split())
    assert "Use --num-ctx" in said and "Fine." in said and "Long text" not in sent("user")


@pytest.mark.parametrize(("odds", "is_used"), [(-3.0, False), (-7.0, True)])
def test_a_skill_that_the_model_doubts_is_not_used(begin, skill, server, sent, odds, is_used):
    skill("sql", "Review SQL.", "Check the indexes.")
    rated = {"token": "sql", "logprob": -0.1, "top_logprobs": [{"token": "none", "logprob": odds}]}
    message = {"role": "assistant", "content": '"sql"'}
    server.add(Raw({"message": message, "logprobs": [rated], "done": True}))
    begin(no_tools=True)("Who invented SQL?")
    assert ("indexes" in sent("user")) == is_used
