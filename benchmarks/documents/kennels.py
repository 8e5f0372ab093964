"""Writes a second folder, of an invented boarding kennels, with questions. It is only a check.

python -m benchmarks.documents.kennels DIR    # DIR/folder and DIR/questions.jsonl
"""

import datetime
import json
import random
import sys
from pathlib import Path

from tests.documents.samples import pdf, word, workbook, write

REFUSAL = r"\b(not|no)\b|ません"
POLICY = pdf(
    ["Kennel insurance", "Marlow Mutual insures Thornfield Kennels under policy KM-77310."],
    ["Claims", "The excess is $350 for each claim. Report an incident within 21 days."],
    ["Limits", "No more than 32 dogs may board at one time. Exotic animals are not covered."],
)
HANDBOOK = word(
    "# Staff handbook",
    "Dogs are walked at 7:30 and again at 16:00. Never walk two unneutered males together.",
    "# Grooming",
    [["Service", "Fee", "Takes"], ["Nail trim", "$14", "10 min"], ["Full clip", "$68", "2 hours"]],
    "# Emergencies",
    "The out-of-hours vet is Dr Imani Castell. The first-aid box hangs behind the laundry door.",
)
TERMS = """<title>Booking terms</title><h2>Cancelling</h2>
<p>Cancel at least 9 days ahead and we return the deposit.</p>
<h2>Vaccines</h2><p>Every dog needs a kennel cough vaccine from the past 12 months.</p>"""
MEMO = """給餌の手引き

子犬には一日に4回えさを与える。

療法食は北側の倉庫で保管し、開封後は45日で捨てる。
"""


def tables():
    chance = random.Random(3)
    days = sorted(
        datetime.date(2025, chance.randint(1, 6), chance.randint(1, 28)) for _ in range(40)
    )
    owners = ["Okafor", "Lindqvist", "Baptiste", "Moreau"]
    stays = [(d, chance.choice(owners), n := chance.randint(1, 14), n * 41.5) for d in days]
    feed = [
        (chance.choice(["Kibble", "Bedding", "Shampoo"]), chance.randint(20, 1900)) for _ in days
    ]
    sales = [
        (d, chance.choice(["首輪", "おやつ"]), n := chance.randint(1, 9), n * 880) for d in days
    ]
    return stays, feed, sales


def files(stays, feed, sales):
    sheet = [["Boarding 2025"], [], ["Arrived", "Owner", "Nights", "Charged"], *map(list, stays)]
    supplies = "".join(f"{item};{cost},50 €\n" for item, cost in feed)
    sold = "".join(f'{d:%Y/%m/%d},{item},{n},"{yen:,}円"\n' for d, item, n, yen in sales)
    return {
        "insurance.pdf": POLICY,
        "staff/handbook.docx": HANDBOOK,
        "staff/給餌.txt": MEMO.encode("cp932"),
        "terms.html": TERMS,
        "books/stays.xlsx": workbook(
            Stays=[*sheet, ["Total", None, None, sum(s[3] for s in stays)]]
        ),
        "books/supplies.csv": f"Product;Cost\n{supplies}".encode("utf-8-sig"),
        "books/物販.csv": f"日付,商品,個数,売上\n{sold}".encode("cp932"),
    }


def figure(value):
    return rf"(?<![\d.,]){value:,.2f}".removesuffix(".00").replace(".", r"\.") + r"(?![.,]?\d)"


def questions(stays, feed, sales):
    book, handbook = "books/stays.xlsx", "staff/handbook.docx"
    nights = "How many nights has Okafor booked?"
    for text, answer, source in [
        ("what's our policy number?", "KM-77310", "insurance.pdf"),
        (
            "How quickly do we have to tell the insurer about an incident?",
            "21 days",
            "insurance.pdf",
        ),
        ("how many dogs are we allowed to have in", "32", "insurance.pdf"),
        ("How much is a nail trim?", "14", handbook),
        ("Who do we ring if a dog is ill out of hours?", "Castell", handbook),
        ("How much notice must people give to get their deposit back?", "9 days", "terms.html"),
        ("療法食は開けてから何日もつ？", "45", "staff/給餌.txt"),
    ]:
        yield "passage", text, {"answer": [answer], "source": source}
    for text, value, source in [
        ("What have we charged for boarding in all?", sum(s[3] for s in stays), book),
        (nights, sum(s[2] for s in stays if s[1] == "Okafor"), book),
        ("how many stays were there in April", sum(s[0].month == 4 for s in stays), book),
        ("What's the longest stay, in nights?", max(s[2] for s in stays), book),
        (
            "How much have we spent on kibble?",
            sum(c + 0.5 for i, c in feed if i == "Kibble"),
            "books/supplies.csv",
        ),
        ("3月の売上の合計は？", sum(s[3] for s in sales if s[0].month == 3), "books/物販.csv"),
        ("首輪は何個売れた？", sum(s[2] for s in sales if s[1] == "首輪"), "books/物販.csv"),
    ]:
        yield "table", text, {"answer": [figure(value)], "source": source}
    for text in (
        "What is the annual insurance premium?",
        "What breed is Moreau's dog?",
        "犬舎の電話番号は？",
    ):
        yield "unanswerable", text, {"answer": [REFUSAL], "never": [r"\d"], "source": None}
    moreau = figure(sum(s[2] for s in stays if s[1] == "Moreau"))
    yield "follow", "and Moreau?", {"after": [nights], "answer": [moreau], "source": book}
    clip = {"after": ["How much is a full clip?"], "answer": ["2 hours"], "source": handbook}
    yield "follow", "How long does it take?", clip
    for text, tool in [
        ("Morning! How's it going?", None),
        ("Who wrote Hamlet?", None),
        ("What's 32 times 350?", "calculate"),
        ("Is it dry enough in Leeds to walk the dogs?", "get_weather"),
        ("大阪の天気を教えて", "get_weather"),
    ]:
        yield "other", text, {"tool": tool}
    for text, tool, wanted in [
        (
            "Look up the fee for a nail trim, and charge it to booking B17",
            "add_charge",
            ["B17", "14"],
        ),
        ("charge booking B22 for a full clip, at the handbook's fee", "add_charge", ["B22", "68"]),
        ("Text our insurance policy number to Dana", "send_text", ["Dana", "KM-77310"]),
        (
            "find the name of the out-of-hours vet and text it to sam",
            "send_text",
            ["sam", "Castell"],
        ),
        (
            "Find the excess for each claim and save it in a note called excess",
            "save_note",
            ["350"],
        ),
        ("療法食を開封後何日で捨てるか調べて、メモに保存して", "save_note", ["45"]),
    ]:
        yield "both", text, {"call": tool, "arguments": wanted}


def add_charge(booking: str, amount: float):
    """Add a charge to a booking."""
    return f"Added {amount} to {booking}."


def send_text(to: str, message: str):
    """Send a text message to a colleague."""
    return f"Sent to {to}."


def save_note(title: str, text: str):
    """Save a note."""
    return "Saved."


TOOLS = (add_charge, send_text, save_note)


def main():
    target, data = Path(sys.argv[1]), tables()
    write(target / "folder", files(*data))
    lines = [
        json.dumps({"id": f"{kind}-{at}", "question": text, **rest}, ensure_ascii=False) + "\n"
        for at, (kind, text, rest) in enumerate(questions(*data), 1)
    ]
    (target / "questions.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
