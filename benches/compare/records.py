"""Seeded records: each is the text before its serial number, and the text after it."""

import csv
import random
from collections.abc import Callable, Iterator
from xml.sax.saxutils import escape

POOL = 20_000  # distinct record bodies: too many for a branch predictor to learn
COUNTRIES = ["DE", "US", "FR", "JP", "BR", "IN", "GB", "SE", "CN", "ES", "US", "US"]
SYLLABLES = "ka lo mi ren sta vor ul ne tri bo sen da que fi mar ot pel zu".split()
RARE = ["Müller", "São", "Łódź", "東京", "Москва", "R&D", "<5", "naïve", "🙂"]


def word(r: random.Random) -> str:
    return "".join(r.choices(SYLLABLES, k=r.randint(1, 4)))


def words(r: random.Random, low: int, high: int) -> str:
    count = r.randint(low, high)
    return " ".join(r.choice(RARE) if r.random() < 0.03 else word(r) for _ in range(count))


def date(r: random.Random) -> str:
    return f"2026-{r.randint(1, 12):02}-{r.randint(1, 28):02}"


def money(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"


def order(r: random.Random) -> tuple[str, str]:
    lines = [(r.randint(1, 20), r.randint(100, 60_000)) for _ in range(r.randint(1, 6))]
    body = f'" priority="{r.choice(["low", "normal", "high"])}">\n      <Date>{date(r)}</Date>\n'
    body += f"      <Customer>\n        <Id>C{r.randint(1, 5000)}</Id>\n"
    body += f"        <Name>{escape(words(r, 1, 3))}</Name>\n"
    if r.random() < 0.6:
        body += f"        <Email>{word(r)}@{word(r)}.example</Email>\n"
    body += f"        <Country>{r.choice(COUNTRIES)}</Country>\n      </Customer>\n      <Lines>\n"
    for quantity, price in lines:
        body += f'        <Line sku="S{r.randint(1, 99999)}">\n'
        body += f"          <Description>{escape(words(r, 1, 6))}</Description>\n"
        body += f"          <Quantity>{quantity}</Quantity>\n"
        body += f"          <Price>{money(price)}</Price>\n        </Line>\n"
    body += "      </Lines>\n"
    if r.random() < 0.02:
        body += "      <!-- was <Order> 7 -->\n      <Note><![CDATA[see </Order> & co]]></Note>\n"
    total = money(sum(quantity * price for quantity, price in lines))
    return '    <Order id="', body + f'      <Total currency="EUR">{total}</Total>\n    </Order>\n'


def row(r: random.Random) -> tuple[str, str]:
    body = f'" lat="{r.uniform(-90, 90):.7f}" lon="{r.uniform(-180, 180):.7f}"'
    body += f' version="{r.randint(1, 12)}" timestamp="{date(r)}T10:{r.randint(10, 59)}:00Z"'
    body += f' uid="{r.randint(1, 10**7)}" user="{escape(words(r, 1, 2))}"'
    count = r.choice([0, 0, 0, 1, 2, 5])
    tags = "".join(f'  <tag k="{word(r)}" v="{escape(words(r, 1, 4))}"/>\n' for _ in range(count))
    return ' <node id="', body + (f">\n{tags} </node>\n" if tags else "/>\n")


def article(r: random.Random) -> tuple[str, str]:
    paragraphs = "\n\n".join(words(r, 10, 150) for _ in range(r.choice([1, 1, 2, 5, 20])))
    body = f"</id>\n    <title>{escape(words(r, 1, 4))}</title>\n    <ns>{r.choice('0001')}</ns>\n"
    body += f"    <revision>\n      <timestamp>{date(r)}T00:00:00Z</timestamp>\n"
    body += f'      <text xml:space="preserve">{escape(paragraphs)}</text>\n'
    return "  <page>\n    <id>", body + "    </revision>\n  </page>\n"


def flat(r: random.Random) -> tuple[str, str]:
    name = f'"{word(r)}, {word(r)}"' if r.random() < 0.1 else words(r, 1, 3)
    return "", f",{date(r)},{name},{r.choice(COUNTRIES)},{money(r.randint(100, 10**6))}\r\n"


def flat_as_xml(r: random.Random) -> tuple[str, str]:
    values = next(csv.reader([flat(r)[1]]))[1:]
    fields = (f"<{name}>{escape(value)}</{name}>" for name, value in zip(["Date", "Name", "Country", "Total"], values))
    return "<Order><Id>", f"</Id>{''.join(fields)}</Order>"


def records(make: Callable[[random.Random], tuple[str, str]], r: random.Random) -> Iterator[bytes]:
    pool = [tuple(part.encode() for part in make(r)) for _ in range(POOL)]
    serial = 0
    while True:
        chosen = enumerate(r.choices(pool, k=100), serial + 1)
        yield b"".join(b"%s%d%s" % (before, n, after) for n, (before, after) in chosen)
        serial += 100
