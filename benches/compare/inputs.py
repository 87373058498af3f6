"""The documents that are measured: generated ones, those rewritten, and real ones repeated."""

import codecs
import itertools
import random
import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import records

DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'
PACKERS = {"gz": "gzip", "bz2": "bzip2", "zst": "zstd"}
Pieces = Callable[[], Iterator[bytes]]


@dataclass(frozen=True)
class Shape:
    title: str
    pieces: Pieces
    # The record's qualified name, and then each field's name and its path from the record.
    record: str
    fields: dict[str, str]
    head: bytes = DECLARATION + b"<Batch>\n"
    tail: bytes = b"</Batch>\n"
    encoding: str = "UTF-8"


def generated(make: Callable[[random.Random], tuple[str, str]]) -> Pieces:
    return lambda: records.records(make, random.Random(1))


def orders_where(rewrite: Callable[[str], str]) -> Pieces:
    def make(source: random.Random) -> tuple[str, str]:
        before, after = rewrite("\0".join(records.order(source))).split("\0")
        return before, after

    return generated(make)


def in_japanese(text: str) -> str:
    names = {"Order": "注文", "Date": "日付", "Customer": "顧客", "Id": "番号", "Name": "なまえ", "Email": "メール",
             "Country": "国", "Lines": "明細一覧", "Line": "明細", "Description": "説明", "Quantity": "数量",
             "Price": "単価", "Total": "合計", "Note": "備考"}
    return re.sub(r"(?<=[</])[A-Z]\w+", lambda name: names[name[0]], text)


def at_some_depth(text: str) -> str:
    depth = len(text) % 5
    return "<Group>" * depth + text + "</Group>" * depth


ORDERS = Shape(
    "orders", generated(records.order), "Order", {"@id": "@id", "Country": "Customer/Country", "Total": "Total"},
    DECLARATION + b'<b:Batch xmlns:b="urn:example:batch" xmlns="urn:example:orders">\n'
    b"  <b:Header><b:Sender>north</b:Sender></b:Header>\n  <b:Body>\n",
    b"  </b:Body>\n</b:Batch>\n")
ARTICLES = Shape("articles of long text", generated(records.article), "page", {"id": "id", "title": "title"})
LEVELS = "".join(f"<L{level}>" for level in range(100))
SHAPES = {
    "orders": ORDERS,
    "rows": Shape("rows of attributes", generated(records.row), "node", {"@id": "@id", "@lat": "@lat"}),
    "articles": ARTICLES,
    "minified": replace(ORDERS, title="orders, minified", pieces=orders_where(lambda own: re.sub(r"\n *", "", own))),
    "deep": replace(ORDERS, title="orders with 100 more levels", pieces=orders_where(lambda own: own.replace(
        "<Lines>", LEVELS + "<Lines>").replace("</Lines>", "</Lines>" + "".join(
            f"</L{level}>" for level in reversed(range(100)))))),
    "depths": replace(ORDERS, title="orders at five depths", pieces=orders_where(at_some_depth)),
    "cdata": replace(ORDERS, title="orders with values in CDATA", pieces=orders_where(
        lambda own: re.sub(r">([^<>&\n]+)</(?!Order)", r"><![CDATA[\1]]></", own))),
    "japanese": replace(ORDERS, title="orders with Japanese names", pieces=orders_where(in_japanese), record="注文",
                        fields={"@id": "@id", "国": "顧客/国", "合計": "合計"}),
    "utf-16": replace(ORDERS, title="orders in UTF-16", encoding="UTF-16"),
    "utf-16-text": replace(ARTICLES, title="articles in UTF-16", encoding="UTF-16"),
    "1252-text": replace(ARTICLES, title="articles in windows-1252", encoding="windows-1252"),
    "flat": Shape("five-field CSV", generated(records.flat), "", {}, b"", b""),
    "flat-xml": Shape("five-field records", generated(records.flat_as_xml), "", {},
                      b'<Orders xmlns="urn:example:flat">', b"</Orders>"),
}
# A title, a file among the samples' documents, the record and the fields.
SAMPLES = {
    "camt": ("ISO 20022 camt.053", "camt-053-v8/camt053.v8.xml", "Ntry", {"Amt": "Amt", "CdtDbtInd": "CdtDbtInd"}),
    "ubl": ("UBL invoices, all prefixed", "ubl-invoice/01.01a-INVOICE_ubl.xml", "cac:InvoiceLine",
            {"cbc:ID": "cbc:ID", "cbc:LineExtensionAmount": "cbc:LineExtensionAmount"}),
    "soap": ("SOAP, declaring on most tags", "soap/request.xml", "soap:Body",
             {"ns1:AccessibleCarrierCode": ".//*:AccessibleCarrierCode"}),
    "jats": ("JATS articles", "pubmed-central/ehp-116-1694.nxml", "ref", {"@id": "@id", "year": ".//year"}),
    "statute": ("Japanese statutes", "japanese-statute/405AC0000000088_20240401_504AC0100000052.xml", "Article",
                {"@Num": "@Num", "ArticleTitle": "ArticleTitle"}),
    "wiki": ("MediaWiki exports", "wikipedia/mercedes.xml", "page", {"title": "title", "id": "id"}),
    "svg": ("SVG, an attribute to a line", "svg/medium.svg", "path", {"@id": "@id"}),
}


def add_samples(folder: Path) -> None:
    def repeated(name: str) -> Pieces:
        document = (folder / "documents" / name).read_bytes()
        root = re.sub(rb"^(\xef\xbb\xbf|\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*", b"", document, flags=re.DOTALL)
        return lambda: itertools.repeat(root)

    for key, (title, name, record, fields) in SAMPLES.items():
        SHAPES[key] = Shape(title, repeated(name), record, fields)
    head, entries, tail = re.split(rb"(<Ntry>.*</Ntry>)", (folder / "documents" / SAMPLES["camt"][1]).read_bytes(), flags=re.DOTALL)
    SHAPES["statement"] = Shape("one camt.053 statement", lambda: itertools.repeat(entries), "", {}, head, tail)


def document(cache: Path, key: str, size: int) -> Path:
    """At least `size` bytes in UTF-8. A key may end in .gz, .bz2 or .zst."""
    name, _, packing = key.partition(".")
    path, partial, shape = cache / f"{name}-{size}.{packing or 'xml'}", cache / "partial", SHAPES[name]
    if path.exists():
        return path
    plain = document(cache, name, size) if packing else None
    with partial.open("wb") as out:
        if plain:
            subprocess.run([PACKERS[packing], "-c", plain], stdout=out, check=True)
        elif shape.encoding == "UTF-8":
            out.writelines(parts(shape, size))
        else:
            encoder = codecs.getincrementalencoder(shape.encoding)("replace")
            out.writelines(encoder.encode(own.decode().replace("UTF-8", shape.encoding)) for own in parts(shape, size))
    return partial.rename(path)


def parts(shape: Shape, size: int) -> Iterator[bytes]:
    yield shape.head
    for piece in shape.pieces():
        yield piece
        size -= len(piece)
        if size <= 0:
            break
    yield shape.tail


def small_files(cache: Path, count: int) -> Path:
    """A folder of messages of about 2 KB."""
    folder, source = cache / f"files-{count}", random.Random(1)
    if not folder.exists():
        pool = [b"".join(b"%s%d%s" % (before.encode(), n, after.encode())
                         for n, (before, after) in enumerate(records.order(source) for _ in range(2)))
                for _ in range(2000)]
        (partial := cache / "files").mkdir(exist_ok=True)
        for number in range(count):
            (partial / f"{number:06}.xml").write_bytes(ORDERS.head + source.choice(pool) + ORDERS.tail)
        partial.rename(folder)
    return folder
