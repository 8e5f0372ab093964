"""The request for SQL. Its examples are plain, since a small model copies any flourish."""

from agent_cli.core.messages import Message
from agent_cli.documents.asking.mentions import Asked
from agent_cli.documents.sql import identifier, literal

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


def by_examples(
    asked: Asked, *, japanese: bool, earlier: tuple[str, str] | None = None
) -> list[Message]:
    """The examples that suit what the question names follow those that the server has cached.

    `earlier` is the question that this one follows on from, and its query.
    """
    schema = asked.schema
    fields = [mention.cells[0][0] for mention in asked.mentions if mention.is_sure]
    if japanese:
        examples, tables = _in_japanese(asked), f"{schema.described(asked.tables)}\n\n"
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
    own[0] = own[0] if japanese else f"{schema.described(asked.tables)}\n\n{own[0]}"
    return [Message("assistant" if at % 2 else "user", text) for at, text in enumerate(said + own)]


def in_plain_words(asked: Asked, hint: str, earlier: tuple[str, str] | None) -> list[Message]:
    values = ", ".join(asked.hints())
    lines = [
        asked.schema.described(asked.tables),
        *[f"Values: {values}"] * bool(values),
        *([f"Earlier query: {earlier[1]}"] if earlier else []),
        f"\nWrite one simple SQLite query that answers: {asked.undated}",
        f"{hint} Reply with the query alone.".lstrip(),
    ]
    return [Message("user", "\n".join(lines))]


def _in_japanese(asked: Asked) -> list[tuple[str, str, str]]:
    """Made from the table itself. A model with little Japanese would copy another table's names."""
    schema, name = asked.schema, asked.likeliest
    table, fields = identifier(schema.labels[name]), schema.of(name)
    shown = {field: identifier(schema.shown[field]) for field in fields}
    texts = [f for f in fields if schema.kind(f) == "text" and schema.values(f)]
    amounts = [f for f in fields if schema.kind(f) == "number" and not schema.is_id(f)]
    amounts.sort(key=lambda field: max(map(float, filter(None, schema.values(field))), default=0))
    examples = [("", "全部で何件?", f"SELECT COUNT(*) FROM {table}")]
    for field in texts[:1]:
        label, value = shown[field], str(next(iter(schema.values(field))))[:20]
        test = f"{label} = {literal(value)}"
        where = f"FROM {table} WHERE {test}"
        examples += [
            (test, f"{value}の住所は?", f"SELECT 住所 {where}"),
            *(
                (test, f"{value}の最後はいつ?", f"SELECT MAX({shown[f]}) {where}")
                for f in fields
                if schema.kind(f) == "date"
            ),
        ][:2]
        if amounts:
            least, total = f"SUM({shown[amounts[0]]})", f"SUM({shown[amounts[-1]]})"
            # Beside a quantity, the larger amount is money.
            money = "売上" if amounts[1:] or schema.fields[amounts[-1]].unit else amounts[-1].column
            by_label = f"SELECT {label}, {total} FROM {table} GROUP BY {label}"
            examples += [
                (test, f"{value}の送料はいくら?", f"SELECT SUM(送料) {where}"),
                ("", f"{label}ごとの{money}は?", by_label),
                ("", f"{money}が一番多い{label}は?", f"{by_label} ORDER BY {total} DESC LIMIT 1"),
                (test, f"{value}以外は何個?", f"SELECT {least} {where.replace(' = ', ' != ', 1)}"),
                (test, f"{value}の{money}はいくら?", f"SELECT {total} {where}"),
            ]
    return examples


def _asking(values: str, question: str) -> str:
    return f"Question: {question}" + (f"\nValues: {values}" if values else "")
