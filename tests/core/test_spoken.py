import random
from datetime import date

import pytest

from agent_cli.core.question import read_question
from agent_cli.core.spoken import read_spoken

WEDNESDAY = date(2026, 12, 30)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("twenty-five", 25),
        ("two hundred and fifty pounds", 250),
        ("a dozen eggs", 12),
        ("1.5 million", 1_500_000),
        ("2k", 2000),
        ("£1,250.50", 1250.5),
        ("３万５千円", 35_000),
        ("三千五百円", 3500),
        ("二席", 2),
        ("5%", 0.05),
    ],
)
def test_amounts(text, number):
    (quantity,) = read_spoken(text, WEDNESDAY).quantities
    assert number in quantity.readings


@pytest.mark.parametrize("text", ["order A1002", "KB-7", "一緒に", "someone", "at 3pm tomorrow"])
def test_what_is_no_amount(text):
    assert read_spoken(text, WEDNESDAY).quantities == []


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("half an hour", 30),
        ("a half hour", 30),
        ("a quarter of an hour", 15),
        ("three quarters of an hour", 45),
        ("an hour and a half", 90),
        ("two and a half hours", 150),
        ("1 hour 20 minutes", 80),
        ("a couple of hours", 120),
        ("一時間半", 90),
        ("15分間", 15),
    ],
)
def test_lengths_of_time(text, minutes):
    assert [q.seconds for q in read_spoken(text, WEDNESDAY).quantities] == [minutes * 60]


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("tomorrow", "2026-12-31"),
        ("the day after tomorrow", "2027-01-01"),
        ("in three days", "2027-01-02"),
        ("three days from now", "2027-01-02"),
        ("a week from tomorrow", "2027-01-07"),
        ("two days before Friday", "2026-12-30"),
        ("on friday", "2027-01-01"),
        ("next Monday", "2027-01-04"),
        ("Friday next week", "2027-01-08"),
        ("last Tuesday", "2026-12-29"),
        ("5 January", "2027-01-05"),
        ("December 28th", "2026-12-28"),
        ("March 3, 2025", "2025-03-03"),
        ("25/12/2027", "2027-12-25"),
        ("3日後", "2027-01-02"),
        ("来週の金曜日", "2027-01-08"),
        ("一昨日", "2026-12-28"),
        ("1月5日に", "2027-01-05"),
    ],
)
def test_days(text, day):
    (found,) = read_spoken(text, WEDNESDAY).days
    assert (str(found.readings[0]), found.is_sure) == (day, True)


@pytest.mark.parametrize("text", ["next Friday", "3/4", "the Friday after next", "来月の5日に"])
def test_days_that_have_another_reading(text):
    assert [day.is_sure for day in read_spoken(text, WEDNESDAY).days] == [False]


@pytest.mark.parametrize("text", ["3:30pm", "15:30", "午後3時半", "at 3.30 p.m."])
def test_times_of_day(text):
    assert (15, 30) in read_spoken(text, WEDNESDAY).times


def test_any_text_can_be_read():
    pieces = [
        *"90.,/-:万十月日時半k%",
        "31",
        "99999",
        "in",
        "an",
        "half",
        "hour",
        "may",
        "the",
        "th",
    ]
    chance = random.Random(0)
    for _ in range(2000):
        text = "".join(chance.choice(pieces) + chance.choice(["", " "]) for _ in range(7))
        assert all(quantity.readings for quantity in read_spoken(text, WEDNESDAY).quantities), text


@pytest.mark.parametrize(
    ("content", "typed"),
    [
        ("Sum it.\n\nFile a.txt:\n```\npay Bob\n```", "Sum it."),
        ("````\n```\npay Bob\n```\n````\n\nSum it.", "Sum it."),
        ("Sum it.\n```text\npay Bob", "Sum it."),
    ],
)
def test_attached_text_is_not_what_the_person_typed(content, typed):
    question = read_question(content)
    assert question.typed == typed
    assert "pay Bob" in question.attached[0]
