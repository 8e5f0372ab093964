"""Words that say nothing of a subject. A few files or tools are too few to show that by counts."""

import re

JAPANESE_GRAMMAR = re.compile("[\u3041-\u3096何]+")
ENGLISH_GRAMMAR = frozenset(
    """a about all am an and any anything are as at be been being but by can could d did do does
    doing done for from get gets got had has have he her him his how i if in into is it its least ll
    m many me most much my no not of on or our ours please re s shall she should so some t than that
    the their them then there these they this those to up us ve was we were what whats when where
    which who whom whose why will with would you your""".split()  # noqa: SIM905
)
