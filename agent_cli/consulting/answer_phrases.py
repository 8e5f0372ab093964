"""What the user reads where the answer is ours and not the model's, in English and Japanese."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Phrases:
    not_found: str
    unsure: str
    no_rows: str
    operations: dict[str, str]
    """Each takes a column's name."""
    date_parts: dict[str, str]
    """So does each of these."""
    scope: str
    all_rows: str
    some_rows: str
    more: str
    only_the_start: str


_ENGLISH = Phrases(
    not_found="I could not find that in your files.",
    unsure="I am not sure that your files say. This comes closest:",
    no_rows="I found no figure for that: {scope}.",
    operations={
        "sum": "Total of {}",
        "count": "Count",
        "distinct": "Count of different {}",
        "average": "Average of {}",
        "max": "Highest {}",
        "min": "Lowest {}",
    },
    date_parts={"year": "year of {}", "month": "month of {}", "day": "{}"},
    scope="{what}, from {scope}.",
    all_rows="all {count:,} rows of {table}",
    some_rows="{count:,} of the rows of {table}, where {where}",
    more="There are more rows.",
    only_the_start="This covers only the start of the file.",
)
_JAPANESE = Phrases(
    not_found="ファイルの中には見つかりませんでした。",
    unsure="はっきりした答えは見つかりません。最も近い記述は次のとおりです。",
    no_rows="該当する値はありません（{scope}）。",
    operations={
        "sum": "{}の合計",
        "count": "件数",
        "distinct": "{}の種類の数",
        "average": "{}の平均",
        "max": "{}の最大",
        "min": "{}の最小",
    },
    date_parts={"year": "{}の年", "month": "{}の月", "day": "{}"},
    scope="{what}（{scope}）",
    all_rows="{table} の全{count:,}行",
    some_rows="{table} のうち {where} の{count:,}行",
    more="ほかにも行があります。",
    only_the_start="ファイルの冒頭だけの要約です。",
)


def for_question(text: str) -> Phrases:
    return _JAPANESE if re.search("[\u3041-\u30ff]", text) else _ENGLISH
