"""The chat's slash commands and turns, run in this process."""

from contextlib import ExitStack, contextmanager
from functools import partial

from agent_cli.cli.chat import _restore
from agent_cli.cli.options import Options
from agent_cli.cli.project import Project
from agent_cli.cli.startup import open_chat
from agent_cli.ui.repl.chat_state import State
from agent_cli.ui.repl.read_and_act import handle


@contextmanager
def chat_opener(server, capsys, **usual_flags):
    """Each chat that it opens is a function from typed lines to all that was printed since."""

    def open_one(**flags):
        options = Options(host=server.url, **{"calling": "native", **usual_flags, **flags})
        project = Project(tools=not options.no_tools, personal=True)
        chat, recorder = stack.enter_context(open_chat(options, project))
        state = State(chat, recorder, partial(_restore, options), options.files)
        state.own_setup, state.skill = project.own_setup, options.skill

        def enter(*lines):
            for line in lines:
                handle(state, line)
            printed = "".join(capsys.readouterr())
            assert "This is a bug" not in printed
            return printed

        return enter

    with ExitStack() as stack:
        yield open_one
