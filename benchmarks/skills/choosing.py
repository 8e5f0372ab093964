"""How often the right skill, or none, is chosen for a request.

    python benchmarks/skills/choosing.py check -m smollm2:1.7b

Each half has 20 skills, 30 requests that need one and 30 that need none. Tune only on `tune`.
`--plain` scores the plainest alternative: the whole catalogue, and the model's word for it.
"""

import argparse
import tomllib
from contextlib import closing
from pathlib import Path

from agent_cli.aids import skills as aid
from agent_cli.backends.connect import connect
from agent_cli.chat import Chat
from agent_cli.core.messages import Message
from agent_cli.core.settings import Server, Settings
from agent_cli.core.skills import Skill
from agent_cli.model.client import Work
from agent_cli.tools.runner import Runner
from agent_cli.tools.toolbox import Toolbox
from agent_cli.turn.aid import Aid, Answer


class Choice(Aid):
    """It ends the turn with the skill's name, which spares the time of a real answer."""

    name = "choice"
    serves = "all"

    def propose(self, draft: Message | None) -> Work[Answer]:
        skill = yield from aid.Skills(self.turn).choose(self.turn.question.typed)
        return Answer(Message("assistant", skill.name if skill else "none"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("half", choices=("tune", "check"))
    parser.add_argument("-m", "--model", required=True)
    parser.add_argument("--host", default=Server().host)
    parser.add_argument("--plain", action="store_true")
    args = parser.parse_args()
    if args.plain:
        aid.shortlist = lambda skills, typed: list(skills)
        aid._DOUBT = aid._TINY_DOUBT = 2.0
    data = tomllib.loads(Path(__file__).with_name(f"{args.half}.toml").read_text(encoding="utf-8"))
    skills = tuple(Skill(name, row[0], Path(), "") for name, row in data["skills"].items())
    cases = [(text, name) for name, row in data["skills"].items() for text in row[1:]]
    cases += [(text, "none") for text in data["none"]]
    outcomes, asked = [], 0
    with closing(connect(Server(args.host, named=True))) as backend:
        for text, wanted in cases:
            settings = Settings(args.model, skills=skills, aids_off=frozenset({"skills"}))
            chat = Chat(backend, Runner(Toolbox()), settings)
            chat.more_aids.append(Choice)
            list(chat.send(text))
            chosen = chat.last_turn.answer
            asked += len(chat.last_turn.steps)
            outcomes.append((wanted, chosen))
            if chosen != wanted:
                print(f"{text!r}: {chosen}, not {wanted}", flush=True)
    needy = [(wanted, chosen) for wanted, chosen in outcomes if wanted != "none"]
    right = sum(wanted == chosen for wanted, chosen in needy)
    wrong = sum(chosen not in (wanted, "none") for wanted, chosen in needy)
    print(f"Needs a skill: {right} of {len(needy)} right; another skill in {wrong}.")
    print(f"Needs none: {outcomes.count(('none', 'none'))} of {len(data['none'])} right.")
    print(f"The model was asked {asked} times for {len(cases)} requests.")


if __name__ == "__main__":
    main()
