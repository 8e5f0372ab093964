"""What the person reads where the words are ours and not the model's."""

from agent_cli.core.question import Language

_ENGLISH_AND_JAPANESE = {
    # Why a call is shown first
    "outside": (
        "Text from a file, a page or an attachment is in view, and may have prompted this call.",
        "ファイルやページ、添付の文章がこの呼び出しを促した可能性があります。",
    ),
    "maybe_unasked": (
        "The model cannot tell whether you asked for this to be done.",
        "実行のご依頼かどうか、モデルが判断できませんでした。",
    ),
    "proposed": (
        "The answer seems to need this call, but its tool is not marked read_only.",
        "回答に必要と思われますが、このツールには read_only の指定がありません。",
    ),
    "in_doubt": (
        "The outcome of this tool's last call is unknown, so this may do it twice.",
        "前回の呼び出しの結果が不明のため、二重に実行される可能性があります。",
    ),
    "untraced": ("You did not give this {name}.", "この {name} は指定されていない値です。"),
    "left_out": (
        "The model made up a value for {name}, which is left out.",
        "{name} は指定されていない値だったため、省きました。",
    ),
    "unsure_value": (
        "Check the value of `{name}`, which your words do not settle.",
        "`{name}` の値をご確認ください。ご依頼からは確定できませんでした。",
    ),
    # Asking for a value
    "which_value": ("What {name} should I use?", "{name} を教えていただけますか？"),
    "which_value_for": (
        "What {name} should I use for {subject}?",
        "{subject} の {name} を教えていただけますか？",
    ),
    "which_argument": (
        "What should “{name}” be, for {job}?",
        "{job} の「{name}」を教えていただけますか？",
    ),
    "how_many": ("For how many {name}?", "{name} はどのくらいにしますか？"),
    "how_many_for": (
        "How many {name} for {subject}?",
        "{subject} の {name} はどのくらいにしますか？",
    ),
    "which_date": ("For which date?", "日付はいつにしますか？"),
    "which_option": (
        "Which {name} should it be: {options}?",
        "{name} はどれにしますか（{options}）？",
    ),
    # What became of a call
    "ran": ("Carried out: {call}", "実行しました: {call}"),
    "unknown": (
        "Outcome unknown: {call} did not finish, and may still take effect. Check it first.",
        "結果不明: {call} は終了せず、実行された可能性があります。やり直す前にご確認ください。",
    ),
    "failed": ("Failed: {call}", "失敗しました: {call}"),
    "refused": ("Not carried out: {call}", "実行していません: {call}"),
    "would_run": (
        "I have not run anything. The call would be `{call}`.",
        "何も実行していません。実行する場合の呼び出しは `{call}` です。",
    ),
    "done": ("Done.", "完了しました。"),
    "could_not": ("I could not do that{because}.", "実行できませんでした{because}。"),
    "not_approved": (
        "I have not done that, as it was not approved.",
        "承認されなかったため、実行していません。",
    ),
    "nothing": ("I found nothing{because}.", "見つかりませんでした{because}。"),
    "nothing_for": (
        "I found nothing for {subject}{because}.",
        "{subject} は見つかりませんでした{because}。",
    ),
    "nothing_more": (
        "I got no further than this. Please ask about the rest one at a time.",
        "ここまでしか対応できませんでした。残りは 1 件ずつお尋ねください。",
    ),
    "no_answer": (
        "I could not look up what you asked. This is all that I found, and it may not be relevant.",
        "ご質問の内容は調べられませんでした。次の結果は、ご質問と関係がないかもしれません。",
    ),
    "found": ("Here is what I found:", "結果は次のとおりです。"),
    "found_for": ("Here is what I found for {subject}:", "{subject} の結果は次のとおりです。"),
}


def phrase(key: str, language: Language, **fields: object) -> str:
    return _ENGLISH_AND_JAPANESE[key][language == "ja"].format(**fields)
