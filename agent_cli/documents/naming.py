"""The names of tables and columns, as plain words and as terms to match a question against."""

import re
from functools import lru_cache

from agent_cli.documents.tables.table import Table, sql_name
from agent_cli.documents.terms import key_terms


def snake(name: str) -> str:
    return sql_name(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", name).replace("%", " percent "))


@lru_cache(maxsize=8192)
def name_terms(name: str) -> frozenset[str]:
    return frozenset(key_terms(snake(name).removeprefix("t_")))


def table_terms(table: Table) -> frozenset[str]:
    names = [table.name, table.title[:80], *(column.name for column in table.columns)]
    return frozenset().union(*(name_terms(name) for name in names if name))
