"""The examples from which a small model gives its opinions: each a text and its label."""


def exchange(question: str, reply: str) -> str:
    return f"Q: {question}\nA: {reply}"


TOOLS = {
    "Does each function get or change something?\n\nflight status: When a flight lands.": "get",
    "notify: Send a message to a member.": "change",
    "calculate area: Work out the area of a field.": "get",
    "mark paid: Record that an invoice is paid.": "change",
    "heating: Turn the heating on.": "change",
    "search books: Find books by their author.": "get",
    "reserve table: Book a table.": "change",
    "balance: An account's balance.": "get",
}
# A model's odds for a tool mean little until they are set against its odds for these.
KNOWN_TOOLS = (
    *("get invoice: Get an invoice's total.", "find member: Find a member by name."),
    *("list rooms: List the free rooms.", "tide: The height of the tide at a port."),
    *("add note: Add a note to a case.", "delete file: Delete a file."),
    *("pay: Pay a supplier.", "schedule visit: Arrange a visit for a day."),
)
REPLIES = {
    f"Label each reply.\n\n{exchange('Which van?', 'the blue one, V-3')}": "value",
    exchange("How many?", "never mind"): "other",
    exchange("For whom?", "Ken Ito"): "value",
    exchange("How much?", "show me invoice 88 first"): "other",
    exchange("どの部屋ですか？", "やっぱりやめて"): "other",
    exchange("For how long?", "let's say 3 hours"): "value",
    exchange("Which size?", "not 40, wait"): "other",
    exchange("いくつですか？", "5個でお願いします"): "value",
}
_INSTRUCTION = (
    "Label each message. lookup: it asks for our records or for live data. order: it asks to do or "
    "change something. general: common knowledge or writing. remark: it asks for nothing.\n\n"
)
INTENTS = {
    f"{_INSTRUCTION}How many seats are left on flight 88?": "lookup",
    "Mia was pleased with invoice N-41.": "remark",
    "Who painted the Mona Lisa?": "general",
    "Ken is ill, so cancel his class.": "order",
    "先週の修理は無事に終わりました。": "remark",
    "And when is hers due?": "lookup",
    "K-2 を予約してください。": "order",
    "水の沸点は何度ですか？": "general",
    "Van V-3 was dirty.": "remark",
    "田中さんの残高を教えて。": "lookup",
    "Hi, how's it going?": "remark",
}
RESULTS = {
    "Label each result of a lookup.\n\nDelayed by fog": "fact",
    "No member has that name.": "not found",
    "Not paid yet": "fact",
    "該当なし": "not found",
    "発送済み": "fact",
    "Unknown code": "not found",
}
ASKS, SAYS = "The user asks", "The user says"
_RETELL = "Put each message into reported speech.\n\n"
# A tiny model carries on any rhythm in these, so the two kinds must not take turns throughout.
RETOLD = {
    f"{_RETELL}Send the parcel to Mia.": f"{ASKS} you to send the parcel.",
    "Mia was pleased with invoice N-41.": f"{SAYS} that Mia was pleased.",
    "先週の修理は無事に終わりました。": f"{SAYS} that the repair went well.",
    "price of eggs": f"{ASKS} for the price of eggs.",
    "Ken is ill, so cancel his class.": f"{ASKS} you to cancel his class.",
    "Van V-3 is dirty.": f"{SAYS} that V-3 is dirty.",
}
FOUND_OR_NOT = {
    "save_fact": "Save a status, a description or another fact.",
    "report_not_found": "Report that something was not found, is unknown or does not exist.",
}
INTENT_TOOLS = {
    "look_up_record": "Look up the details of a person, an item or a record.",
    "perform_action": "Carry out an order: do, send, start, book or change something.",
    "general_knowledge": "Answer a general knowledge question, or define a word.",
    "acknowledge_remark": "Acknowledge a greeting, a remark or a report of past events.",
}
INTENT_OF = dict(zip(INTENT_TOOLS, ("lookup", "order", "general", "remark"), strict=True))
