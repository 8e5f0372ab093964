"""What the user reads of an answer from the files, where the words are ours."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Phrases:
    not_found: str
    closest: str
    not_worked_out: str
    name_a_table: str
    causes: dict[str, str]
    """Why a query was refused. Each takes what it was refused for."""
    likeliest: str
    which: str
    the_month: str
    total_or_row: tuple[str, str]
    no_rows: str
    operations: dict[str, str]
    """Each takes a column's name."""
    result: str
    comparison: str
    readings: str
    all_rows: str
    some_rows: str
    where: str
    either: str
    stop: str
    empty_cells: str
    left_out: str
    more: str
    tied: str
    not_limited: str
    other_language: str
    page: str
    pages: str


ENGLISH = Phrases(
    not_found="I could not find that in your files.",
    closest="I am not sure that your files say. This comes closest:",
    not_worked_out="I could not work that out from your files.",
    name_a_table=(
        "I could not work that out from your files. If a table holds it, ask again with the name "
        "of the table or of a column."
    ),
    causes={
        "no column": "I could not find a column for “{}”.",
        "no cell": "I could not find a row with {}.",
        "unaccounted": "I could not work that out for “{}”.",
    },
    likeliest="The likeliest table is {file}, with the columns {columns}.",
    which="Do you mean {}, or {}?",
    the_month="the month",
    total_or_row=("in total", "in a single row"),
    no_rows="No row of {files} has {where}.",
    operations={
        "sum": "Total {}",
        "count": "Count",
        "distinct": "Count of different {}",
        "avg": "Average {}",
        "max": "Highest {}",
        "min": "Lowest {}",
        "latest": "Latest {}",
        "earliest": "Earliest {}",
    },
    result="Result",
    comparison="{what} for {sides}. Difference: {difference}. In all: {both}.",
    readings="Adding up {what}: {total}. In a single row: {row}.",
    all_rows="From all {used:,} rows of {files}",
    some_rows="From {used:,} of the {size:,} rows of {files}",
    where=", where {}",
    either=" or ",
    stop=".",
    empty_cells="Left out, with no {column}: {count:,}.",
    left_out="Left out, as totals or notes: {count:,}.",
    more="Only the first {count} results are shown.",
    tied="Rows that tie for a place are all shown.",
    not_limited="This is not limited to {}.",
    other_language=(
        "I could not search for that, as your files are in another language. Ask in theirs, "
        "or add an embedding model: agent pull granite-embedding:278m"
    ),
    page="p. {}",
    pages="pp. {}–{}",
)
JAPANESE = Phrases(
    not_found="ファイルの中には見つかりませんでした。",
    closest="はっきりした答えは見つかりません。最も近い記述は次のとおりです。",
    not_worked_out="ファイルからは答えを求められませんでした。",
    name_a_table=(
        "ファイルからは答えを求められませんでした。"
        "表にある内容なら、表か列の名前を入れてもう一度質問してください。"
    ),
    causes={
        "no column": "「{}」に当たる列が見つかりませんでした。",
        "no cell": "「{}」の行は見つかりませんでした。",
        "unaccounted": "「{}」を条件にした答えは求められませんでした。",
    },
    likeliest="最も近い表は {file} で、列は {columns} です。",
    which="{} と {} のどちらのことですか？",
    the_month="月",
    total_or_row=("合計", "1行ごとの値"),
    no_rows="{files} に {where} の行はありません。",
    operations={
        "sum": "{}の合計",
        "count": "件数",
        "distinct": "{}の種類の数",
        "avg": "{}の平均",
        "max": "{}の最大",
        "min": "{}の最小",
        "latest": "最後の{}",
        "earliest": "最初の{}",
    },
    result="結果",
    comparison="{what}は {sides}。差: {difference}。全体: {both}。",
    readings="{what}の合計では {total}、1行ごとでは {row} です。",
    all_rows="{files} の全{used:,}行から",
    some_rows="{files} の{size:,}行のうち{used:,}行から",
    where="（{}）",
    either=" または ",
    stop="。",
    empty_cells="{column}が空の{count:,}行は除きました。",
    left_out="合計や注記の{count:,}行は除きました。",
    more="最初の{count}件だけを表示しています。",
    tied="同順位はすべて表示しています。",
    not_limited="{} には絞っていません。",
    other_language=(
        "ファイルが別の言語で書かれているため、検索できませんでした。その言語で質問するか、"
        "埋め込みモデルを追加してください: agent pull granite-embedding:278m"
    ),
    page="{}ページ",
    pages="{}〜{}ページ",
)
