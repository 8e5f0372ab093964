"""The aids that answer from the user's files and tables."""

from agent_cli.turn.aid import Aid
from agent_cli.turn.view import TurnView

SUMMARIES = {
    "retrieve": "Search your files for a question, before the model is asked.",
    "quote": "Have a small model answer from passages, and quote the sentence.",
    "table-query": "Ask a small model for SQL by itself, and check it against the tables.",
    "summary": "Summarise a whole file, a part at a time.",
}


def aids_for(turn: TurnView) -> list[Aid]:
    """Those that are on, in the order in which they try a question."""
    if not turn.client.settings.docs and "query_database" not in turn.tools:
        return []
    from agent_cli.aids.files.desk import Desk
    from agent_cli.aids.files.quote import Quote
    from agent_cli.aids.files.retrieve import Retrieve
    from agent_cli.aids.files.routing import Router
    from agent_cli.aids.files.summary import Summariser
    from agent_cli.aids.files.table_query import TableQuery

    desk, off = Desk(turn), turn.client.settings.aids_off
    router = Router(turn, desk)
    chosen = [
        kind(turn, desk, router) for kind in (Summariser, TableQuery, Quote) if kind.name not in off
    ]
    # It also provides the tools, so it is there even when it is off.
    return [*chosen, Retrieve(turn, desk, router)]
