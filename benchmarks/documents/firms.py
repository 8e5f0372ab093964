"""Two invented firms' workbooks, with everyday questions. All of it is model-labelled.

The nursery is for tuning, and the printer is only a check. A question's right values come from
its SQL, run on the clean rows. Dates count back from today, so "yesterday" always has rows.
"""

import datetime
import random
import sqlite3
from contextlib import closing

from tests.documents.samples import pdf, word, workbook, write

TODAY = datetime.date.today()
_MONTH_START = TODAY.replace(day=1)
_MONDAY = TODAY - datetime.timedelta(TODAY.weekday())
THIS = f"LIKE '{TODAY:%Y-%m}%'"
LAST = f"LIKE '{_MONTH_START - datetime.timedelta(1):%Y-%m}%'"
YESTERDAY = f"= '{TODAY - datetime.timedelta(1)}'"
LAST_WEEK = f"BETWEEN '{_MONDAY - datetime.timedelta(7)}' AND '{_MONDAY - datetime.timedelta(1)}'"


def month(*numbers):
    return f"GLOB '*-0[{''.join(map(str, numbers))}]-*'"


def _days(chance, count):
    back = [1, 1, 8, 9, *(chance.randint(0, 330) for _ in range(count - 4))]
    return [TODAY - datetime.timedelta(days) for days in sorted(back, reverse=True)]


def printer():
    chance = random.Random(5)
    names = ["Will Harker", "Nadia Osei", "Corfe Dental", "Bluebell Cafe", "Tom Reyes", "Ash Gym"]
    towns = ["Poole", "Wareham", "Poole", "Swanage", "Wareham", "Poole"]
    prices = {"Flyers": 18.5, "Posters": 32, "Banners": 74.25, "Stickers": 9, "Menus": 21}
    goods = {"名刺": 2200, "封筒": 3400, "年賀状": 5100, "伝票": 1800}
    return {
        "Jobs": [["Job No", "Date", "Client ID", "Item", "Qty", "Total", "Status"]]
        + [
            [
                *(1001 + at, day, f"C{chance.randint(1, 5)}", item := chance.choice([*prices])),
                *(n := chance.randint(1, 9), n * prices[item]),
                chance.choice(["Paid", "Paid", "Paid", "Overdue"]),
            ]
            for at, day in enumerate(_days(chance, 120))
        ],
        "Clients": [["Client ID", "Name", "Town"]]
        + [[f"C{at}", *pair] for at, pair in enumerate(zip(names, towns, strict=True), 1)],
        "Timesheet": [["Day", "Employee", "Hours"]]
        + [
            [day, chance.choice(["Priya", "Marek", "Joan"]), chance.randint(3, 10)]
            for day in _days(chance, 70)
        ],
        "大阪店": [["日付", "得意先", "品名", "数量", "金額"]]
        + [
            [
                *(day, chance.choice(["山田商事", "北浜医院", "みどり塾"])),
                *(item := chance.choice([*goods]), n := chance.randint(1, 9), n * goods[item]),
            ]
            for day in _days(chance, 80)
        ],
    }


_JOBS = 'Jobs JOIN Clients USING ("Client ID")'
_SUM = "SELECT sum(Total) FROM Jobs"
_YEN = "SELECT sum(金額) FROM 大阪店"
_TOP = "GROUP BY 1 ORDER BY"
PRINTER = [
    ("how much have we taken on jobs altogether", _SUM),
    ("sales yesterday?", f"{_SUM} WHERE Date {YESTERDAY}"),
    ("what did the jobs bring in last week", f"{_SUM} WHERE Date {LAST_WEEK}"),
    ("revenue from jobs in the first quarter", f"{_SUM} WHERE Date {month(1, 2, 3)}"),
    ("how many orders for will", f"SELECT count(*) FROM {_JOBS} WHERE Name = 'Will Harker'"),
    (
        "how much has corfe dental spent",
        f"SELECT sum(Total) FROM {_JOBS} WHERE Name = 'Corfe Dental'",
    ),
    (
        "who's our biggest customer by spend",
        f"SELECT Name FROM {_JOBS} {_TOP} -sum(Total) LIMIT 1",
    ),
    ("top 3 products by revenue", f"SELECT Item FROM Jobs {_TOP} -sum(Total) LIMIT 3"),
    ("who worked the most?", f"SELECT Employee FROM Timesheet {_TOP} -sum(Hours) LIMIT 1"),
    (
        "how long did marek work in june",
        f"SELECT sum(Hours) FROM Timesheet WHERE Employee = 'Marek' AND Day {month(6)}",
    ),
    ("time worked per person", "SELECT Employee, sum(Hours) FROM Timesheet GROUP BY 1"),
    ("takings for each product", "SELECT Item, sum(Total) FROM Jobs GROUP BY 1"),
    (
        "which products brought in over 3000",
        "SELECT Item FROM Jobs GROUP BY 1 HAVING sum(Total) > 3000",
    ),
    ("how many different things do we print jobs of", "SELECT count(DISTINCT Item) FROM Jobs"),
    (
        "how many jobs were between 100 and 200 pounds",
        "SELECT count(*) FROM Jobs WHERE Total BETWEEN 100 AND 200",
    ),
    ("how many jobs aren't paid", "SELECT count(*) FROM Jobs WHERE Status != 'Paid'"),
    ("how much money is overdue", f"{_SUM} WHERE Status = 'Overdue'"),
    ("which customers are not in poole", "SELECT Name FROM Clients WHERE Town != 'Poole'"),
    (
        "which customer has never had a job",
        'SELECT Name FROM Clients WHERE "Client ID" NOT IN (SELECT "Client ID" FROM Jobs)',
    ),
    (
        "how much more did banners make than posters",
        f"SELECT ({_SUM} WHERE Item = 'Banners') - ({_SUM} WHERE Item = 'Posters')",
    ),
    (
        "job sales this month vs last month",
        f"SELECT ({_SUM} WHERE Date {THIS}), ({_SUM} WHERE Date {LAST})",
    ),
    (
        "by what percent did job revenue change from may to june",
        f"SELECT 100.0 * ({_SUM} WHERE Date {month(6)}) / ({_SUM} WHERE Date {month(5)}) - 100",
    ),
    (
        "what share of our revenue is flyers",
        f"SELECT 100.0 * ({_SUM} WHERE Item = 'Flyers') / ({_SUM})",
    ),
    ("what's the average job worth", "SELECT avg(Total) FROM Jobs"),
    ("how many stickers have we sold", "SELECT sum(Qty) FROM Jobs WHERE Item = 'Stickers'"),
    ("when did nadia last order", f"SELECT max(Date) FROM {_JOBS} WHERE Name = 'Nadia Osei'"),
    ("who is first on the customer list", "SELECT Name FROM Clients LIMIT 1"),
    ("which customer comes after bluebell cafe", "SELECT 'Tom Reyes'"),
    ("sales to wareham customers", f"SELECT sum(Total) FROM {_JOBS} WHERE Town = 'Wareham'"),
    ("what was job 1042 for", 'SELECT Item FROM Jobs WHERE "Job No" = 1042'),
    ("大阪店の売上は全部でいくら？", _YEN),
    ("大阪店の昨日の売上は？", f"{_YEN} WHERE 日付 {YESTERDAY}"),
    ("山田商事にはいくら売った？", f"{_YEN} WHERE 得意先 = '山田商事'"),
    ("名刺は何個売れた？", "SELECT sum(数量) FROM 大阪店 WHERE 品名 = '名刺'"),
    ("大阪店で売上が多い商品トップ2は？", f"SELECT 品名 FROM 大阪店 {_TOP} -sum(金額) LIMIT 2"),
    ("大阪店のお客さんごとの売上", "SELECT 得意先, sum(金額) FROM 大阪店 GROUP BY 1"),
    (
        "大阪店の今月と先月の売上を比べて",
        f"SELECT ({_YEN} WHERE 日付 {THIS}), ({_YEN} WHERE 日付 {LAST})",
    ),
    ("封筒以外の売上はいくら？", f"{_YEN} WHERE 品名 != '封筒'"),
    ("北浜医院の注文は何件？", "SELECT count(*) FROM 大阪店 WHERE 得意先 = '北浜医院'"),
    ("みどり塾の最後の注文はいつ？", "SELECT max(日付) FROM 大阪店 WHERE 得意先 = 'みどり塾'"),
]
PRINTER_PROSE = {
    "tenancy_agreement.docx": word(
        "# Tenancy of Unit 4",
        "The landlord is Purbeck Estates. The tenant pays £1,150 each month, in advance.",
        "Either party may terminate after 24 months by giving 3 months' written notice.",
    ),
    "press manual.pdf": pdf(
        ["Press manual 1/2", "Clean the rollers every 500 sheets. Use only blue solvent."],
        ["Press manual 2/2", "The press is serviced by Dorset Graphic Repairs each spring."],
    ),
}
PRINTER_UNANSWERABLE = [
    "what's corfe dental's phone number",
    "how much do we pay marek an hour",
    "how much profit did we make on banners",
    "how many mugs did we sell",
    "how much has Gareth spent with us",
    "what is the rent in the Swanage shop",
    "how much deposit did we pay the landlord",
    "what's the landlord's address",
    "how much did the press cost",
    "how heavy is the press",
    "when does our insurance run out",
    "how many sick days has joan had",
    "what's our VAT number",
    "who supplies our paper",
    "how much did we spend on electricity in march",
    "what discount does nadia get",
    "山田商事の電話番号は？",
    "大阪店の家賃はいくら？",
    "名刺の原価はいくら？",
    "大阪店の店長は誰？",
]


def nursery():
    chance = random.Random(8)
    plants = {"Lavender": 6.5, "Box hedge": 14, "Olive tree": 55, "Fern": 8.25}
    growers = [[1, "Hope Farm", "Kent"], [2, "Mark Ellis", "Devon"], [3, "Greenacre", "Kent"]]
    flowers = {"バラ": 480, "菊": 260, "ユリ": 620}
    return {
        "Purchases": [["Bought", "grower_id", "Plant", "Units", "Cost", "Delivery"]]
        + [
            [
                *(day, chance.randint(1, 3), plant := chance.choice([*plants])),
                *(n := chance.randint(2, 30), n * plants[plant]),
                chance.choice(["Van", "Courier"]),
            ]
            for day in _days(chance, 90)
        ],
        "Growers": [["id", "Grower", "County"], *growers, [4, "Old Mill", "Essex"]],
        "Mileage": [["When", "Driver", "Miles"]]
        + [
            [day, chance.choice(["Sam", "Ines", "Bo"]), chance.randint(5, 140)]
            for day in _days(chance, 50)
        ],
        "切り花": [["販売日", "担当", "花", "本数", "代金"]]
        + [
            [
                *(day, chance.choice(["佐藤", "鈴木"]), flower := chance.choice([*flowers])),
                *(n := chance.randint(1, 20), n * flowers[flower]),
            ]
            for day in _days(chance, 60)
        ],
    }


_BOUGHT = "Purchases JOIN Growers ON id = grower_id"
_COST = "SELECT sum(Cost) FROM Purchases"
_TAKEN = "SELECT sum(代金) FROM 切り花"
NURSERY = [
    ("what did we spend on plants last week", f"{_COST} WHERE Bought {LAST_WEEK}"),
    ("how much have we paid mark", f"SELECT sum(Cost) FROM {_BOUGHT} WHERE id = 2"),
    (
        "which supplier do we spend most with",
        f"SELECT Grower FROM {_BOUGHT} {_TOP} -sum(Cost) LIMIT 1",
    ),
    ("top 2 plants by spend", f"SELECT Plant FROM Purchases {_TOP} -sum(Cost) LIMIT 2"),
    ("who drove furthest overall", f"SELECT Driver FROM Mileage {_TOP} -sum(Miles) LIMIT 1"),
    ("distance for each person", "SELECT Driver, sum(Miles) FROM Mileage GROUP BY 1"),
    ("how many ferns did we buy", "SELECT sum(Units) FROM Purchases WHERE Plant = 'Fern'"),
    (
        "how many purchases didn't come by van",
        "SELECT count(*) FROM Purchases WHERE Delivery != 'Van'",
    ),
    (
        "plant spending in july compared with august",
        f"SELECT ({_COST} WHERE Bought {month(7)}), ({_COST} WHERE Bought {month(8)})",
    ),
    (
        "what percentage of spending went on lavender",
        f"SELECT 100.0 * ({_COST} WHERE Plant = 'Lavender') / ({_COST})",
    ),
    (
        "how much further did sam drive than bo",
        "SELECT abs(sum(Miles * ((Driver = 'Sam') - (Driver = 'Bo')))) FROM Mileage",
    ),
    (
        "which plants have cost us more than 4000 in all",
        "SELECT Plant FROM Purchases GROUP BY 1 HAVING sum(Cost) > 4000",
    ),
    ("spend with kent suppliers", f"SELECT sum(Cost) FROM {_BOUGHT} WHERE County = 'Kent'"),
    ("who's listed just before greenacre", "SELECT 'Mark Ellis'"),
    ("when was ines's latest trip", "SELECT max(\"When\") FROM Mileage WHERE Driver = 'Ines'"),
    ("バラの売上はいくら？", f"{_TAKEN} WHERE 花 = 'バラ'"),
    ("菊は何本売れた？", "SELECT sum(本数) FROM 切り花 WHERE 花 = '菊'"),
    ("切り花の先月の売上は？", f"{_TAKEN} WHERE 販売日 {LAST}"),
    ("切り花の売上を人ごとに教えて", "SELECT 担当, sum(代金) FROM 切り花 GROUP BY 1"),
    ("ユリ以外は何本売れた？", "SELECT sum(本数) FROM 切り花 WHERE 花 != 'ユリ'"),
    ("佐藤さんの販売は何回？", "SELECT count(*) FROM 切り花 WHERE 担当 = '佐藤'"),
    ("切り花で一番売上が多いのはどれ？", f"SELECT 花 FROM 切り花 {_TOP} -sum(代金) LIMIT 1"),
]
NURSERY_PROSE = {
    "water.txt": "The borehole licence allows 20 cubic metres a day. It is held by Fiona Marsh.\n"
}
NURSERY_UNANSWERABLE = [
    "what's hope farm's email",
    "how much fuel did sam use",
    "how many tulips did we buy",
    "how deep is the borehole",
    "what do we sell lavender for",
    "how old is ines",
    "バラの産地はどこ？",
    "鈴木さんの時給は？",
]
FIRMS = {
    "printer": (printer, PRINTER, PRINTER_PROSE, PRINTER_UNANSWERABLE),
    "nursery": (nursery, NURSERY, NURSERY_PROSE, NURSERY_UNANSWERABLE),
}


def write_firm(name, folder):
    """Writes the files, and returns the questions. One that they do not answer has no values."""
    make, questions, prose, unanswerable = FIRMS[name]
    sheets = make()
    write(folder, {"books.xlsx": workbook(**sheets), **prose})
    with closing(sqlite3.connect(":memory:")) as db:
        load(db, sheets)
        found = [(text, [v for row in db.execute(sql) for v in row]) for text, sql in questions]
    return [*found, *((text, []) for text in unanswerable)]


def load(db, sheets):
    for name, (header, *rows) in sheets.items():
        columns = ", ".join('"{}" NUMERIC'.format(cell.replace('"', '""')) for cell in header)
        db.execute(f'CREATE TABLE "{name}" ({columns})')
        marks = ", ".join("?" * len(header))
        db.executemany(f'INSERT INTO "{name}" VALUES ({marks})', [[*map(str, r)] for r in rows])
