import sys

from agent_cli.ui import text


def test_japanese_wraps_between_characters_but_not_inside_a_path_or_a_command(monkeypatch):
    monkeypatch.setattr(text, "can_draw", lambda _: True)
    monkeypatch.setattr(text, "columns", lambda _: 21)
    message = "確認してくださいね今。フォルダー ~/書類/売上の一覧.csv は`agent tools trust`で"
    assert text.fitted(message, sys.stderr).split("\n") == [
        "確認してくださいね",
        "今。フォルダー",
        "~/書類/売上の一覧.csv",
        "は",
        "`agent tools trust`",
        "で",
    ]
