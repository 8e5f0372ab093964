"""Summarise a 30-page lease, and ask it the README's question.

python -m benchmarks.documents.lease -m MODEL

Each page has one amount that no other has, which shows the pages that a summary drew on.
"""

import tempfile
import textwrap
from pathlib import Path

from benchmarks.documents.answers import ask, chats, parser
from tests.documents.samples import pdf

SUBJECTS = """deposit rent stairs insurance roof windows drains heating lighting signs parking
deliveries refuse cleaning alarm keys lift garden storage water broadband decoration flooring
shutters inspection pests subletting surveyor notices handover""".split()  # noqa: SIM905
CLAUSE = (
    "The Tenant shall pay £{amount:,} towards the {subject}. The Landlord shall keep a written "
    "record of all matters concerning the {subject}, and shall show it to the Tenant on request. "
    "Neither party shall unreasonably withhold or delay its consent under this clause. Any dispute "
    "about the {subject} shall first be put in writing to the other party, who shall reply within "
    "a reasonable time. Nothing in this clause limits any other right that either party has."
)
BREAK = "The Tenant may terminate this Lease on 24 June 2029 by giving six months' written notice."


def main():
    options = parser().parse_args()
    amounts = [1013 + 137 * page for page in range(len(SUBJECTS))]
    texts = [CLAUSE.format(amount=a, subject=s) for a, s in zip(amounts, SUBJECTS, strict=True)]
    texts[21] += f" {BREAK}"
    pages = [textwrap.wrap(text, 95) for text in texts]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lease.pdf").write_bytes(pdf(["Lease of the shop", *pages[0]], *pages[1:]))
        with chats(options, Path(folder)) as chat:
            print(ask(chat(), "When can we end the lease?").answer, end="\n\n")
            print(summary := ask(chat(), "Summarise the lease.").answer)
    held = [page for page, amount in enumerate(amounts, 1) if f"{amount:,}" in summary]
    print(f"\nIt has the amounts of these pages: {held}")


if __name__ == "__main__":
    main()
