"""The request for SQL. Its examples are plain, since a small model copies any flourish."""

from agent_cli.core.messages import Message
from agent_cli.documents.asking.mentions import Asked

SYSTEM = "Write the shortest SQLite query that answers the question."
_TABLES = "rides(day, town, rider_id, seats, fare)\nriders(rider_id, name, age)\n\n"
_ALWAYS = [
    (
        "",
        "top 2 towns by income",
        "SELECT town FROM rides GROUP BY town ORDER BY SUM(fare) DESC LIMIT 2",
    ),
    (
        "",
        "Give the name and age of the youngest rider.",
        "SELECT name, age FROM riders ORDER BY age LIMIT 1",
    ),
    (
        "town = 'York'",
        "how many seats did we sell in york",
        "SELECT SUM(seats) FROM rides WHERE town = 'York'",
    ),
    ("", "what did we pay in tolls", "SELECT SUM(tolls) FROM rides"),
    (
        "",
        "Which riders took more than 4 rides?",
        "SELECT name FROM riders JOIN rides GROUP BY name HAVING COUNT(*) > 4",
    ),
    ("", "how many riders are over 60?", "SELECT COUNT(*) FROM riders WHERE age > 60"),
]
_JOINED = [
    (
        "",
        "Who has no rides?",
        "SELECT name FROM riders WHERE rider_id NOT IN (SELECT rider_id FROM rides)",
    ),
    (
        "",
        "Find the rider with the most rides.",
        "SELECT name FROM riders JOIN rides GROUP BY name ORDER BY COUNT(*) DESC LIMIT 1",
    ),
]
_OF_A_ROW = [
    (
        "name = 'Ann Lee'",
        "who comes after ann",
        "SELECT name FROM riders WHERE rowid = "
        "(SELECT rowid + 1 FROM riders WHERE name = 'Ann Lee')",
    ),
    ("name = 'Ann Lee'", "what is ann's email", "SELECT email FROM riders WHERE name = 'Ann Lee'"),
]
_OF_A_GROUP = [
    (
        "town = 'Hull'",
        "what share of the takings is hull",
        "SELECT 100.0 * SUM(fare * (town = 'Hull')) / SUM(fare) FROM rides",
    ),
    (
        "town = 'Hull'",
        "how many rides were not in hull",
        "SELECT COUNT(*) FROM rides WHERE town != 'Hull'",
    ),
]
_OF_ONE_TABLE = [
    ("", "who is last on the list", "SELECT name FROM riders ORDER BY rowid DESC LIMIT 1"),
]
_JAPANESE = [
    ("", "町ごとの売上は?", "SELECT 町, SUM(料金) FROM 乗車 GROUP BY 町"),
    ("町 = '奈良'", "奈良の乗車は何件?", "SELECT COUNT(*) FROM 乗車 WHERE 町 = '奈良'"),
    ("町 = '京都'", "京都以外で何席売れた?", "SELECT SUM(席数) FROM 乗車 WHERE 町 != '京都'"),
    ("", "売上が一番多い町は?", "SELECT 町 FROM 乗車 GROUP BY 町 ORDER BY SUM(料金) DESC LIMIT 1"),
    ("町 = '奈良'", "奈良の人口は?", "SELECT 人口 FROM 乗車 WHERE 町 = '奈良'"),
    ("町 = '京都'", "京都の売上はいくら?", "SELECT SUM(料金) FROM 乗車 WHERE 町 = '京都'"),
]
_JAPANESE_TABLES = "乗車(乗車日, 町, 席数, 料金)\n\n"


def messages(
    asked: Asked, *, japanese: bool, earlier: tuple[str, str] | None = None
) -> list[Message]:
    """The examples that suit what the question names follow those that the server has cached.

    `earlier` is the question that this one follows on from, and its query.
    """
    schema = asked.schema
    fields = [mention.cells[0][0] for mention in asked.mentions if mention.is_sure]
    if japanese:
        examples, tables = _JAPANESE, _JAPANESE_TABLES
    elif fields:
        examples, tables = (
            _ALWAYS + (_OF_A_ROW if schema.is_unique(fields[0]) else _OF_A_GROUP),
            _TABLES,
        )
    else:
        examples, tables = _ALWAYS + (_JOINED if asked.tables[1:] else _OF_ONE_TABLE), _TABLES
    said = [text for values, question, sql in examples for text in (_asking(values, question), sql)]
    said[0] = tables + said[0]
    own = [
        *([_asking("", earlier[0]), earlier[1]] if earlier else []),
        _asking(", ".join(asked.hints()), asked.undated),
    ]
    own[0] = f"{schema.described(asked.tables)}\n\n{own[0]}"
    return [Message("assistant" if at % 2 else "user", text) for at, text in enumerate(said + own)]


def _asking(values: str, question: str) -> str:
    return f"Question: {question}" + (f"\nValues: {values}" if values else "")
