"""Every label and question of the screen. `{s}` is the English plural, by the field `n`."""

ENGLISH_AND_JAPANESE = {
    # Shared
    "warning": ("Warning: ", "警告: "),
    "error": ("Error: ", "エラー: "),
    "yes": ("yes", "はい"),
    "no": ("no", "いいえ"),
    "on": ("on", "オン"),
    "off": ("off", "オフ"),
    "n tools": ("{n:,} tool{s}", "ツール {n:,} 個"),
    "n skills": ("{n:,} skill{s}", "スキル {n:,} 個"),
    "n turns": ("{n:,} turn{s}", "{n:,} ターン"),
    "n tokens": ("{n:,} token{s}", "{n:,} トークン"),
    "n characters": ("{n:,} character{s}", "{n:,} 文字"),
    "n chats": ("{n:,} chat{s}", "{n:,} 件のチャット"),
    # The banner, the prompt and the toolbar
    "banner": (
        "Chat with {model} and {tools}. /help lists commands.",
        "{model} とのチャットです（{tools}）。/help でコマンドを表示します。",
    ),
    "answering from": ("Answering from {paths}.", "{paths} の内容をもとに回答します。"),
    "using": ("Using {what}.", "{what} を使用します。"),
    "attached": (
        "Attached to your first message: {files}.",
        "最初のメッセージに添付します: {files}",
    ),
    "saved as": (
        "Saved as {name}. `agent -c` goes on with it.",
        "{name} として保存しました。`agent -c` で再開できます。",
    ),
    "turn interrupted": (
        "Interrupted. The chat is kept.",
        "中断しました。チャットはそのまま続けられます。",
    ),
    "may retry": (
        "The chat is kept. /retry asks again.",
        "チャットはそのまま続けられます。/retry で再試行します。",
    ),
    "bug": (
        "Unexpected {kind}: {error}. This is a bug. The chat is kept.",
        "予期しない {kind} が発生しました: {error}。プログラムの不具合です。"
        "チャットはそのまま続けられます。",
    ),
    "how to leave": (
        "Ctrl-D or /exit leaves.",
        "終了するには Ctrl-D か /exit を入力してください。",
    ),
    "context use": ("context {share:.0%}", "コンテキスト {share:.0%}"),
    "not saved": ("not saved", "未保存"),
    "cold": ("cold", "未ロード"),
    "warm": ("warm", "ロード済み"),
    "loading": ("loading", "ロード中"),
    "reading": ("reading", "準備中"),
    "no such mention": (
        "There is no file {word}, so @{word} is sent as plain text.",
        "{word} というファイルがないため、@{word} は文字のまま送信します。",
    ),
    # The spinner. A key that opens with `for` ends in the purpose of a request.
    "loading the model": ("loading the model", "モデルをロードしています"),
    "waiting": ("waiting for the model", "モデルの応答を待っています"),
    "for calls": ("working out what to do", "進め方を考えています"),
    "for call": ("preparing a tool call", "ツールの呼び出しを準備しています"),
    "for answer": ("writing the answer", "回答を作成しています"),
    "for choice of tool": ("choosing a tool", "ツールを選んでいます"),
    "for menu": ("finding the tools that fit", "使えそうなツールを絞り込んでいます"),
    "for skill": ("looking for a skill that fits", "使えそうなスキルを探しています"),
    "for kind of message": ("checking what you asked for", "ご依頼の内容を確認しています"),
    "for kind of reply": ("reading your reply", "お返事の内容を確認しています"),
    "for kind of tool": (
        "checking whether a tool changes anything",
        "ツールが変更を伴うか確認しています",
    ),
    "for test question": (
        "getting to know this model, once a week",
        "このモデルの特徴を調べています（週に一度）",
    ),
    "for topic": ("seeing what the question is about", "質問の内容を確認しています"),
    "for query": ("working out what to look up in the table", "表の調べ方を考えています"),
    "for other words": ("searching in other words", "別の言葉で検索しています"),
    "for answer from passages": (
        "reading the passages that were found",
        "見つかった箇所を読んでいます",
    ),
    "for summary": ("summarising", "要約しています"),
    "retrying": ("retrying", "再試行しています"),
    "working": ("working", "処理しています"),
    "thinking": ("thinking", "考えています"),
    "running": ("running {tools}", "{tools} を実行しています"),
    "amount": ("{done} of {total}", "{done} / {total}"),
    # The trace
    "tool call": ("[Tool Call]", "[ツール呼び出し]"),
    "tool result": ("[Tool Result]", "[ツールの結果]"),
    "thought": ("[Thinking]", "[思考]"),
    "added": ("added", "補助が追加"),
    "repaired": ("repaired", "修正済み"),
    "failed": ("failed", "失敗"),
    "refused": ("refused", "未承認"),
    "rejected": ("not run", "未実行"),
    "interrupted": ("interrupted", "中断"),
    "planned": ("dry run", "ドライラン"),
    "step": ("step {number}", "ステップ {number}"),
    "steps": ("steps {first}–{last}", "ステップ {first}–{last}"),
    "n+ tokens": ("{n:,}+ tokens", "{n:,}+ トークン"),
    "balance": ("balance {amount}", "残高 {amount}"),
    "aid": ("[Aid] {aid}: {deed}", "[補助] {aid}: {deed}"),
    "load time": (" (load {seconds:.2f} s)", "（ロード {seconds:.2f} s）"),
    "see traceback": ("{command} shows the traceback", "{command} でトレースバックを表示"),
    "in all": ("… {n:,} character{s} in all", "… 全 {n:,} 文字"),
    "see last": ("; /last shows it whole", "（/last で全文を表示）"),
    "found nothing": (
        "tried {call}, and found nothing.",
        "{call} を試しましたが、見つかりませんでした。",
    ),
    "discarded": (" The text above is discarded.", "上の文章は破棄します。"),
    "retry in": (
        "Retry {attempt} in {seconds:.1f} s: {reason}.",
        "{seconds:.1f} 秒後に再試行します（{attempt} 回目）: {reason}。",
    ),
    "see think": ("; /think shows it", "（/think で表示）"),
    "sources": ("Source{s}: {files}", "出典: {files}"),
    "pages": (", page{s} {pages}", "（{pages} ページ）"),
    # /why
    "requests to": ("Requests to {model}", "{model} へのリクエスト"),
    "the model": ("the model", "モデル"),
    "Aids": ("Aids", "補助"),
    "Calls": ("Calls", "呼び出し"),
    "Outcome": ("Outcome", "結果"),
    "ended answered": ("answered", "回答済み"),
    "ended needs_input": ("needs input", "入力待ち"),
    "ended dry_run": ("dry run", "ドライラン"),
    "ended step_limit": ("step limit", "ステップ数の上限"),
    "ended interrupted": ("interrupted", "中断"),
    "ended error": ("error", "エラー"),
    "unsourced": (
        "Figures that no result or message holds: {figures}",
        "結果にもメッセージにもない数値: {figures}",
    ),
    "asked for": ("asked for", "目的"),
    "prompt": ("prompt", "プロンプト"),
    "tools": ("tools", "ツール"),
    "request id": ("request id", "リクエスト ID"),
    "failed attempts": ("failed attempts", "失敗した試行"),
    "reply": ("reply", "応答"),
    "the same": ("the same", "同上"),
    "result": ("result", "結果"),
    "added by": ("added by: {aid}", "追加した補助: {aid}"),
    # Approvals and other questions
    "type y or n": ("Type y or n.", "y か n を入力してください。"),
    "approve": ("Approve {call}", "実行の確認: {call}"),
    "run it": (
        "Run it? [y]es, [N]o, no with a [r]eason, [a]lways in this chat, [e]dit{more}:",
        "[y]はい  [N]いいえ  [r]理由を添えて断る  "
        "[e]引数を編集\n[a]このチャットでは常に許可{more}\n実行しますか？",
    ),
    "only reads": (", this tool [o]nly reads", "  [o]読み取り専用として記憶"),
    "reason": ("Reason for the model:", "モデルに伝える理由:"),
    "type a choice": ("Type y, n, r, a or e.", "y、n、r、a、e のいずれかを入力してください。"),
    "arguments": ("Arguments (JSON):", "引数 (JSON):"),
    "not json": (
        "That is not JSON: {error}. Correct it, or empty the line to go back.",
        "JSON として読めません: {error}。修正するか、行を空にして戻ってください。",
    ),
    "not an object": (
        'The arguments must be one object, such as {{"name": "value"}}.',
        '引数は {{"name": "value"}} のような 1 つのオブジェクトにしてください。',
    ),
    "server asks": (
        "The MCP server {server} asks: {message}",
        "MCP サーバー {server} からの質問: {message}",
    ),
    "fill in": ("Fill in its form?", "フォームに入力しますか？"),
    "send this": ("Send this to {server}?", "この内容を {server} に送信しますか？"),
    "agree": ("Agree?", "同意しますか？"),
    "no address": (
        "That is no web address, so it is declined.",
        "ウェブのアドレスではないため、断りました。",
    ),
    "open address": (
        "Open this address in your browser?",
        "このアドレスをブラウザーで開きますか？",
    ),
    "no browser": (
        "There is no browser here. Open the address yourself.",
        "ブラウザーが見つかりません。アドレスはご自身で開いてください。",
    ),
    "y or n": ("y or n", "y または n"),
    "with commas": ("with commas between", "カンマ区切り"),
    "enter gives": ("Enter: {default}", "Enter で {default}"),
    "optional": ("optional", "省略可"),
    "bad value": ("{fault}. Ctrl-D cancels the form.", "{fault}。Ctrl-D で入力を中止します。"),
    "needed": ("This one is needed", "この項目は必須です"),
    # Trust
    "is new": ("{path} is new here.", "{path} はまだ信頼されていません。"),
    "was withdrawn": ("{path} had its trust withdrawn.", "{path} への信頼は取り消されています。"),
    "has changed": (
        "{path} has changed since you trusted it ({files}).",
        "{path} は、信頼した後に変更されています（{files}）。",
    ),
    "it does": (" It {does}.", "{does}。"),
    "it does this": (" It {does}:", "{does}:"),
    "runs code": ("runs this code with your rights", "次のコードをあなたの権限で実行します"),
    "may trust always": (
        "If you work in this folder, `agent tools trust --always` ends this question.",
        "このフォルダーでよく作業する場合は、`agent tools trust --always` でこの確認を省けます。",
    ),
    "trust it": ("Trust it?", "信頼しますか？"),
    "trust them": ("Trust them?", "これらを信頼しますか？"),
    "manifest not trusted": (
        "Skipped {path}: it, or the code that it brings in, is not trusted as it stands. "
        "Read it, then run `agent tools trust` in its folder (with --always if you work "
        "there), or name it with --tools.",
        "{path} は読み込みませんでした。このファイルか、"
        "そこから使われるコードが信頼されていません。内容を確認してから、そのフォルダーで "
        "`agent tools trust` を実行するか（よく作業する場所なら --always も）、--tools "
        "で指定してください。",
    ),
    "gives skills": ("gives the model these skills", "次のスキルをモデルに渡します"),
    "gives instructions": (
        "gives the model standing instructions",
        "常に従う指示をモデルに渡します",
    ),
    "not trusted": (
        "Skipped {path}, which is not trusted as it stands. Read it, then run `agent tools "
        "trust` (with --always if you work here).",
        "{path} は信頼されていないため、読み込みませんでした。内容を確認してから `agent "
        "tools trust` を実行してください（よく作業する場所なら --always も）。",
    ),
    "skipped": ("Skipped {name}. {error}", "{name} は読み込みませんでした。{error}"),
    "trusted": ("Trusted {path}, which {does}.", "{path} を信頼しました。{does}。"),
    "trusted this": ("Trusted {path}, which {does}:", "{path} を信頼しました。{does}:"),
    "trusted always": (
        "Later changes here are trusted too, until `agent tools trust --revoke`.",
        "`agent tools trust --revoke` を実行するまで、今後の変更も信頼します。",
    ),
    "revoked": ("{path} is not trusted now.", "{path} への信頼を取り消しました。"),
    # The first run
    "no ollama": (
        "Ollama, which runs the models, is not installed. If you have a GPU, the official "
        "installer gives much faster replies: {url}",
        "モデルを動かす Ollama がインストールされていません。GPU をお使いの場合は、"
        "公式インストーラーを使うと応答がずっと速くなります: {url}",
    ),
    "its installer": (
        "its installer from PyPI (about {size}) and ",
        "インストーラー（PyPI から約 {size}）と、",
    ),
    "download ollama": (
        "Download {installer}a private CPU build of Ollama from conda-forge (about {size}, "
        "and the package index) into {folder}?",
        "{installer}専用の CPU 版 Ollama（conda-forge から約 {size} とパッケージ一覧）を "
        "{folder} にダウンロードしますか？",
    ),
    "takes more": (
        "On this system it takes {size}. Go on?",
        "この環境では {size} 必要です。続けますか？",
    ),
    "getting installer": ("Downloading the installer", "インストーラーをダウンロードしています"),
    "reading index": ("Reading the package index", "パッケージ一覧を読み込んでいます"),
    "installing ollama": (
        "Installing Ollama ({size})",
        "Ollama をインストールしています（{size}）",
    ),
    "ollama runs": (
        "Ollama now runs at {host}. `agent engine stop` ends it.",
        "Ollama を {host} で起動しました。`agent engine stop` で停止できます。",
    ),
    "no model yet": (
        "The Ollama at {host} has no chat model yet.",
        "{host} の Ollama には、チャット用のモデルがまだありません。",
    ),
    "from library": (
        "Download {name} ({size}) from Ollama's library?",
        "{name}（{size}）を Ollama のライブラリからダウンロードしますか？",
    ),
    "from hub": (
        "Download {name} ({size}) from Hugging Face?",
        "{name}（{size}）を Hugging Face からダウンロードしますか？",
    ),
    "pulling": ("Pulling {name}", "{name} をダウンロードしています"),
    "downloading": ("Downloading {name}", "{name} をダウンロードしています"),
    "chose model": (
        "Using {name}. Choose another with --model.",
        "{name} を使用します。--model で変更できます。",
    ),
    "chose able model": (
        "Using {name}, which can call tools. Choose another with --model.",
        "ツールを呼び出せる {name} を使用します。--model で変更できます。",
    ),
    "waiting for lock": (
        "Waiting for another agent, which is busy with the {task}.",
        "別の agent の処理（{task}）が終わるのを待っています。",
    ),
    "by yes": ("{question} Yes, by --yes.", "{question} はい（--yes の指定による）。"),
    "not downloaded": (
        "Nothing was downloaded. Run this again to be asked again, choose a model with "
        "`agent pull NAME`, or name a server with --host.",
        "何もダウンロードしていません。もう一度実行すると再び確認します。`agent pull NAME` "
        "でモデルを選ぶか、--host でサーバーを指定することもできます。",
    ),
    "download embedder": (
        "Download {name} (about {size}), so that questions find passages in other words or "
        "another language?",
        "{name}（約 "
        "{size}）をダウンロードしますか？言い回しや言語が違う箇所も見つけられるようになります。"
        "",
    ),
    "pull later": (
        "`agent pull {name}` gets it later.",
        "後から `agent pull {name}` で入手できます。",
    ),
    "pull failed": (
        "{cause} Going on without it. `agent pull {name}` tries again.",
        "{cause} このモデルなしで続けます。`agent pull {name}` で再試行できます。",
    ),
    # /help
    "/help": ("List commands and keys.", "コマンドとキー操作を表示"),
    "/model": ("List models, or switch.", "モデルの一覧・切り替え"),
    "/tools": ("List or change tools.", "ツールの一覧・変更"),
    "/docs": ("List or change the files to answer from.", "回答に使うファイルの一覧・変更"),
    "/skills": ("List skills and MCP prompts.", "スキルと MCP プロンプトの一覧"),
    "/resources": ("List what MCP servers offer to attach.", "添付できる MCP リソースの一覧"),
    "/memory": ("List the remembered facts.", "記憶している内容の一覧"),
    "/remember": ("Keep a fact for this chat and later ones.", "今後のチャットのために記憶"),
    "/forget": ("Forget the fact with this text or number.", "内容か番号を指定して記憶を削除"),
    "/system": ("Show or set the system prompt.", "システムプロンプトの表示・設定"),
    "/set": ("Show options, or set one.", "オプションの表示・設定"),
    "/think": ("Show or change thinking.", "思考の表示・設定"),
    "/retry": ("Ask the last question again.", "直前の質問をやり直す"),
    "/undo": (
        "Remove the last turn, and restore its files.",
        "直前のターンとファイルの変更を取り消す",
    ),
    "/why": ("Show the last turn in full.", "直前のターンの詳細を表示"),
    "/last": ("Show the latest tool results whole.", "最新のツールの結果を全文表示"),
    "/copy": ("Copy the last answer, or its code.", "直前の回答かそのコードをコピー"),
    "/export": ("Write this chat to a .md or .json file.", "チャットを .md か .json に書き出す"),
    "/sessions": ("List or search saved chats.", "保存したチャットの一覧・検索"),
    "/resume": ("Go on with a saved chat.", "保存したチャットを再開"),
    "/clear": ("Start a new chat.", "新しいチャットを開始"),
    "/compact": ("Have the model summarise the chat.", "ここまでのチャットを要約"),
    "/stats": ("Show where each step's time went.", "ステップごとの所要時間を表示"),
    "/raw": ("Show the last request as sent.", "直前のリクエストをそのまま表示"),
    "/exit": ("Leave. So do exit, quit and Ctrl-D.", "終了（exit、quit、Ctrl-D も可）"),
    "Alt-Enter": ("Add a line.", "改行"),
    "Ctrl-X Ctrl-E": ("Write in $EDITOR.", "$EDITOR で入力"),
    "Up, Ctrl-R": ("Recall or search what you typed before.", "入力履歴の呼び出し・検索"),
    "Tab": ("Complete a command, name or @path.", "コマンド、名前、@path を補完"),
    "@path": ("Attach a document or an image.", "文書や画像を添付"),
    "Ctrl-C": ("Stop the turn. The chat is kept.", "応答を中断（チャットは継続）"),
    # Headings of tables
    "Type": ("Type", "入力"),
    "To": ("To", "動作"),
    "For": ("For", "用途"),
    "Type in a message": ("Type in a message", "メッセージに入力"),
    "To attach": ("To attach", "添付されるもの"),
    "Model": ("Model", "モデル"),
    "Parameters": ("Parameters", "パラメーター数"),
    "Tools": ("Tools", "ツール"),
    "Loaded": ("Loaded", "ロード済み"),
    "Option": ("Option", "オプション"),
    "Value": ("Value", "値"),
    "Tool": ("Tool", "ツール"),
    "State": ("State", "状態"),
    "Approval": ("Approval", "承認"),
    "Description": ("Description", "説明"),
    "Name": ("Name", "名前"),
    "Updated": ("Updated", "更新日時"),
    "Turns": ("Turns", "ターン"),
    "Title": ("Title", "タイトル"),
    "Step": ("Step", "ステップ"),
    "Load": ("Load", "ロード"),
    "Prompt": ("Prompt", "プロンプト"),
    "Generation": ("Generation", "生成"),
    "Total": ("Total", "合計"),
    "In": ("In", "入力"),
    "Out": ("Out", "出力"),
    # What slash commands say
    "no skills": (
        "There are no skills or MCP prompts. A skill goes in ~/.agents/skills/NAME/SKILL.md.",
        "スキルも MCP プロンプトもありません。スキルは ~/.agents/skills/NAME/SKILL.md に置きます。",
    ),
    "takes nothing": ("/{name} takes nothing after it.", "/{name} に引数は付けられません。"),
    "did you mean": ("Did you mean /{name}?", "/{name} のことですか？"),
    "as a path": (
        "To send it as a path, write {word}/.",
        "パスとして送るには {word}/ と入力してください。",
    ),
    "unknown command": (
        "Unknown command {word}. {guess} /help lists the commands.",
        "{word} というコマンドはありません。{guess} /help で一覧を表示します。",
    ),
    "docs cleared": (
        "This chat no longer answers from any files.",
        "このチャットではファイルを参照しないようにしました。",
    ),
    "docs needs path": (
        "Name a folder or file: /docs {verb} PATH. /docs clear removes all.",
        "/docs {verb} PATH の形でフォルダーかファイルを指定してください。すべて外すには "
        "/docs clear を使います。",
    ),
    "no docs": (
        "This chat answers from no files. /docs add PATH adds a folder or file.",
        "参照しているファイルはありません。/docs add PATH でフォルダーやファイルを追加できます。",
    ),
    "docs hint": (
        "/docs add PATH and /docs remove PATH change the list.",
        "/docs add PATH と /docs remove PATH で変更できます。",
    ),
    "no such docs": (
        "There is no folder or file {path}. Tab completes a path.",
        "{path} というフォルダーやファイルはありません。Tab でパスを補完できます。",
    ),
    "docs in use": ("{path} is already in use.", "{path} はすでに参照しています。"),
    "docs added": (
        "Added {path}. It is read at your next question.",
        "{path} を追加しました。次の質問のときに読み込みます。",
    ),
    "docs not listed": (
        "Give one of the paths that /docs lists, and not {path}.",
        "{path} ではなく、/docs に表示されるパスを指定してください。",
    ),
    "docs removed": (
        "Removed {path} from this chat. The files are untouched.",
        "{path} をこのチャットから外しました。ファイル自体はそのままです。",
    ),
    "remembered": (
        "Remembered, for this chat and later ones: {fact}",
        "今後のチャットのために記憶しました: {fact}",
    ),
    "forgot": ("Forgot: {fact}", "記憶から削除しました: {fact}"),
    "no resources": (
        "No MCP server offers a resource.",
        "リソースを提供している MCP サーバーはありません。",
    ),
    "prompt usage": (
        'Use {usage}. Put a value that has spaces in "quotes".',
        '{usage} の形で入力してください。空白を含む値は "引用符" で囲みます。',
    ),
    "no facts": (
        "Nothing is remembered. Keep a fact with /remember TEXT or `agent memory add TEXT`.",
        "記憶している内容はありません。/remember TEXT か `agent memory add TEXT` で追加できます。",
    ),
    "no chat holds": ("No saved chat holds {text}.", "「{text}」を含むチャットはありません。"),
    "no chats": ("There are no saved chats yet.", "保存したチャットはまだありません。"),
    "resume hint": ("/resume NAME goes on with one.", "/resume NAME で再開できます。"),
    "no other chat": ("There is no other saved chat.", "ほかに保存したチャットはありません。"),
    "resumed": (
        "Resumed {name}: {turns}, with {model}.",
        "{name} を再開しました（{turns}、{model}）。",
    ),
    "way back": (" /resume {name} goes back.", "/resume {name} で元のチャットに戻れます。"),
    "cleared": (
        "Cleared; this is a new chat.{way_back}",
        "新しいチャットを開始しました。{way_back}",
    ),
    "nothing to export": ("There is nothing to export yet.", "書き出す内容がまだありません。"),
    "exported": ("Exported to {path}.", "{path} に書き出しました。"),
    "model kept": ("{error} Going on with {model}.", "{error} 引き続き {model} を使用します。"),
    "saved chat": ("Chat {name}: {turns}, with {model}.", "チャット {name}（{turns}、{model}）"),
    "delete": ("Delete {chats}?", "{chats}を削除しますか？"),
    "deleted": ("Deleted {chats}.", "{chats}を削除しました。"),
    "newest": (
        "These are the newest {limit}. --limit 0 lists them all.",
        "新しい順に {limit} 件を表示しました。--limit 0 ですべて表示します。",
    ),
    "image": (" [image]", " [画像]"),
    "model hint": (
        "Using {model}. /model NAME switches to another.",
        "{model} を使用中です。/model NAME で切り替えられます。",
    ),
    "tools usage": (
        "Use /tools, /tools on NAME, /tools off NAME or /tools reload.",
        "/tools、/tools on NAME、/tools off NAME、/tools reload のいずれかを入力してください。",
    ),
    "no system": ("There is no system prompt.", "システムプロンプトは設定されていません。"),
    "system cleared": ("The system prompt is cleared.", "システムプロンプトを削除しました。"),
    "system set": ("The system prompt is set.", "システムプロンプトを設定しました。"),
    "set usage": (
        "Use /set NAME VALUE, where NAME is one of: {names}.",
        "/set NAME VALUE の形で入力してください。NAME は次のいずれかです: {names}",
    ),
    "option set": ("{name} is {value}.", "{name} を {value} にしました。"),
    "think set": ("Thinking is {level}.", "思考を {level} にしました。"),
    "think hidden": ("Thinking is folded to one line.", "思考は 1 行にまとめて表示します。"),
    "think shown": (
        "Thinking is shown as it comes. /think hide folds it again.",
        "思考をそのまま表示します。/think hide で元に戻ります。",
    ),
    "no thinking": (
        "The last turn has no thinking to show.",
        "直前のターンには、表示できる思考がありません。",
    ),
    "think usage": (
        "Use /think with one of: show, hide, {levels}.",
        "/think には show, hide, {levels} のいずれかを指定してください。",
    ),
    "spare tools": ("Built in, and off: {names}.", "オフになっている組み込みツール: {names}"),
    "tools hint": (
        "/tools on NAME and /tools off NAME switch one.",
        "/tools on NAME と /tools off NAME で切り替えられます。",
    ),
    "turned": ("Turned {state}: {names}.", "{names} を{state}にしました。"),
    "no manifest": (
        "This chat has no manifest to reload. Start it without --no-tools.",
        "再読み込みするマニフェストがありません。--no-tools を付けずに起動してください。",
    ),
    "not reloaded": (
        "{path} is not trusted as it stands, so it was not reloaded.",
        "{path} は信頼されていないため、再読み込みしませんでした。",
    ),
    "reloaded": (
        "Reloaded {path}: {n:,} tool{s} on.",
        "{path} を再読み込みしました。{n:,} 個のツールがオンです。",
    ),
    "stats title": (
        "Seconds and tokens of the latest steps (turn.step)",
        "最近のステップの秒数とトークン数（ターン.ステップ）",
    ),
    "cost so far": ("Cost so far: {amount}", "ここまでの費用: {amount}"),
    "nothing to retry": ("There is nothing to retry yet.", "やり直す質問がまだありません。"),
    "result reused": ("Its result is used again.", "その結果を再利用します。"),
    "may call again": (
        "The model may call it again.",
        "モデルがもう一度呼び出す可能性があります。",
    ),
    "nothing to undo": ("There is nothing to undo.", "取り消すものがありません。"),
    "undone": ("Removed the last turn: {question}", "直前のターンを取り消しました: {question}"),
    "no turn": ("There is no turn to explain yet.", "表示できるターンがまだありません。"),
    "no record": (
        "No record was kept of the last turn. /last shows its tool results.",
        "直前のターンの記録は残っていません。ツールの結果は /last で表示できます。",
    ),
    "no calls": (
        "No tool has been called in this chat.",
        "このチャットではまだツールを呼び出していません。",
    ),
    "copy usage": (
        "Use /copy for the last answer, or /copy code for its last code block.",
        "直前の回答は /copy、その最後のコードブロックは /copy code でコピーします。",
    ),
    "no code": ("There is no code block to copy.", "コピーできるコードブロックがありません。"),
    "no answer": ("There is no answer to copy.", "コピーできる回答がありません。"),
    "nothing to summarise": (
        "There is nothing to summarise yet.",
        "要約する内容がまだありません。",
    ),
    "no steps": ("No step has finished yet.", "完了したステップがまだありません。"),
    "no request": ("No question has been sent yet.", "まだ質問を送信していません。"),
    "copied": ("Copied {size}.", "{size}をコピーしました。"),
    "no clipboard": (
        "There is no clipboard here. /export writes a file.",
        "クリップボードを使えません。/export でファイルに書き出せます。",
    ),
    "copied by terminal": (
        "Asked the terminal to copy {size}. If it does not allow that, use /export.",
        "{size}のコピーを端末に依頼しました。コピーされない場合は /export をお使いください。",
    ),
    "not undone": ("What it did is not undone.", "その影響は取り消されません。"),
    "already ran": (
        "{name} has already run, and may have had effects. {consequence}",
        "{name} はすでに実行されており、何かを変更した可能性があります。{consequence}",
    ),
    "nothing to continue": (
        "There is no saved chat to continue, so this is a new one.",
        "再開できるチャットがないため、新しいチャットを開始します。",
    ),
    "not being saved": (
        "This chat is not being saved. {error}",
        "このチャットは保存されていません。{error}",
    ),
    "fact kept": ("Remembered: {fact}", "記憶しました: {fact}"),
    "undoing": (
        "Undoing the files of: {question}",
        "次の質問で変更されたファイルを元に戻します: {question}",
    ),
    "earlier hint": (
        " `agent undo --earlier` reaches a turn that has.",
        "それより前のターンは `agent undo --earlier` で戻せます。",
    ),
    "nothing to restore": (
        "The last turn ({question}) has no file to restore.{more}",
        "直前のターン（{question}）には、元に戻すファイルがありません。{more}",
    ),
    # For `relabel`: single sentences that other modules write in English, since they are also data
    "said unsourced": (
        "No result or message holds {figures}.",
        "{figures} は、ツールの結果にもメッセージにもない数値です。",
    ),
    "said check": ("Check before use.", "使う前にご確認ください。"),
    "said no call": (
        "No tool was called, so nothing was carried out.",
        "ツールは呼び出されておらず、何も実行されていません。",
    ),
    "said undone": (
        "Whatever the answer says, {tools} was not carried out.",
        "回答の内容にかかわらず、{tools} は実行されていません。",
    ),
    "said secrets": (
        "{path} may hold secrets.",
        "{path} には機密情報が含まれている可能性があります。",
    ),
    "said leaves": (
        "What it reads will be sent to a server on another machine.",
        "読み取った内容は、別のマシンのサーバーに送信されます。",
    ),
    "said bad edit": ("The edit was not used.", "編集内容は使えませんでした。"),
    "said passages leave": (
        "Passages from your files will be sent to {where}.",
        "ファイルの一部が {where} に送信されます。",
    ),
    "said not in files": (
        "The files do not answer this.",
        "ファイルの中に答えは見つかりませんでした。",
    ),
    "said step limit": (
        "Stopped after round {rounds} of calls, with more asked for.",
        "呼び出しが {rounds} 回に達したため、途中で打ち切りました。",
    ),
    "said repeats": ("The model kept repeating itself.", "モデルが同じ内容を繰り返しました。"),
    "said stopped": ("Stopped it.", "生成を止めました。"),
    "said thinking": ("That was the model's thinking.", "これはモデルの思考でした。"),
    "said cut off": (
        "The model's call was cut off, so it did not run.",
        "モデルの呼び出しが途中で切れたため、実行していません。",
    ),
    "said unreadable": (
        "The model's call could not be read, so it did not run.",
        "モデルの呼び出しを読み取れなかったため、実行していません。",
    ),
    "said empty": ("The model's reply was empty.", "モデルの応答が空でした。"),
    "said needless": (
        "The model made a call, but no tool is on offer.",
        "使えるツールがないのに、モデルが呼び出しを行いました。",
    ),
    "said again": ("Asking again.", "もう一度問い合わせます。"),
    "said too long": (
        "The server found the prompt too long.",
        "プロンプトがサーバーの上限を超えました。",
    ),
    "said shortening": ("Shortening it.", "短くして再送します。"),
    "said long result": (
        "The result of {tool} is long: the model gets {kept} of its {size} characters.",
        "{tool} の結果が長いため、{size} 文字のうち {kept} 文字をモデルに渡します。",
    ),
    "said dropped turns": (
        "The context window is full, so the model no longer sees the oldest {count} turns.",
        "コンテキストが上限に達したため、古い {count} ターンはモデルに渡されなくなりました。",
    ),
    "said dropped turn": (
        "The context window is full, so the model no longer sees the oldest turn.",
        "コンテキストが上限に達したため、最も古いターンはモデルに渡されなくなりました。",
    ),
    "said record whole": (
        "The chat's record is whole; --num-ctx gives more room.",
        "チャットの記録はすべて残っています。--num-ctx で上限を広げられます。",
    ),
    "said summary dropped": (
        "The summary of the earlier turns no longer fits.",
        "これまでの要約がコンテキストに収まらなくなりました。",
    ),
    "said summary": (
        "The model now sees this in place of the earlier turns: {summary}",
        "これまでのターンの代わりに、次の要約をモデルに渡します: {summary}",
    ),
    "said restored": ("Restored {file}.", "{file} を元に戻しました。"),
    "said removed": (
        "Removed {file}, which that turn created.",
        "そのターンで作成された {file} を削除しました。",
    ),
    "said reading": ("Reading {name}", "{name} を読み込んでいます"),
    "said embedding": ("Embedding with {model}", "{model} で索引を作成しています"),
    "said summarising": ("Summarising {name}", "{name} を要約しています"),
    # Why an aid stepped in
    "said none worked": (
        "No call worked, so the answer says that.",
        "どの呼び出しも成功しなかったため、そのことを回答します。",
    ),
    "said asked anew": (
        "The answer strayed from the results, so it was asked anew.",
        "回答が結果と食い違ったため、作り直しました。",
    ),
    "said result added": (
        "The answer strays from a result, so that is added.",
        "回答が結果と食い違うため、結果を書き添えます。",
    ),
    "said results instead": (
        "The answer strays from the results, so they are shown instead.",
        "回答が結果と食い違うため、代わりに結果を表示します。",
    ),
    "said needless lookup": (
        "The lookup was needless, so the model answered without it.",
        "調べる必要がなかったため、ツールを使わずに回答しました。",
    ),
    "said another record": (
        "The message asks the last question of another record.",
        "直前と同じ質問を、別の対象について調べます。",
    ),
    "said more named": (
        "The message names more than the call covered.",
        "まだ調べていない対象があります。",
    ),
    "said each choice": (
        "The message names none of the choices, so each is read.",
        "選択肢の指定がないため、それぞれを調べます。",
    ),
    "said with what is known": (
        "Asked for {tool} again, with what is known.",
        "わかっている情報をもとに {tool} をやり直しました。",
    ),
    "said absent": (
        "No result holds {name}, so the answer says that.",
        "{name} はどの結果にもないため、そのことを回答します。",
    ),
    "said nobody gave": (
        "Nobody gave {value}, so {tool} did not run.",
        "{value} は指定されていないため、{tool} は実行していません。",
    ),
    "said offering": (
        "Offering {some} of {all} tools: {names}.",
        "{all} 個のツールを {some} 個に絞りました: {names}",
    ),
    "said not called": (
        "The answer needs {tool}, which was not called.",
        "回答に必要な {tool} が呼び出されていませんでした。",
    ),
    "said copied": (
        "The call to {tool} was copied from a file or a result.",
        "{tool} の呼び出しは、ファイルや結果から写されたものです。",
    ),
    "said unasked": ("The message does not ask for {tool}.", "{tool} は依頼されていません。"),
    "said day": ("The message means {day}.", "{day} のこととして扱います。"),
    "said probe": (
        "{tool} lacks a value, so {other} is tried.",
        "{tool} に必要な値がないため、{other} を試します。",
    ),
    "said dead end": (
        "{tool} led nowhere, so {other} is tried.",
        "{tool} では見つからないため、{other} を試します。",
    ),
    "said onward": (
        "{tool} gave {value}, which {other} takes.",
        "{tool} で得た {value} を {other} に渡します。",
    ),
    "said part of a code": (
        "{value} is only a part of {code}.",
        "{value} は {code} の一部にすぎません。",
    ),
}
