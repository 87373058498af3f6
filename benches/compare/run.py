#!/usr/bin/env python3
"""Times a release build beside its fastest peer, and prints the table of docs/performance.md.

It needs cargo, and Debian's xsltproc, libxml2-utils, libsaxonhe-java, python3-lxml, bzip2, zstd and time. Outputs are compared
with the peer's, and it exits 1 if one differs. Inputs are kept in the temporary folder, and take up to 10 GB with the outputs.
"""

import argparse
import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from shlex import join, split

import chart
import inputs

HERE = Path(__file__).resolve().parent
CORPUS = HERE.parent.parent / "corpus"
CACHE = Path(tempfile.gettempdir()) / "xsluice-compare"
OUT, PEER = CACHE / "out", CACHE / "target/release/peer"
TINY, SMALL, USUAL, LARGE = 2_000, 2_000_000, 100_000_000, 2_000_000_000
ROUTE = ("--records //Order --field country=Customer/Country --field total=Total --else {out}/rest.xml "
         "--to {out}/large.xml 'total > 20000' --to {out}/us.xml 'total <= 20000 and country == \"US\"'")
LXML = ("/usr/bin/python3 -c 'import sys; from lxml import etree as e; "
        "open(sys.argv[3], \"wb\").write(e.XSLT(e.parse(sys.argv[1]))(e.parse(sys.argv[2])))'")


def same_xml() -> object:
    return hashlib.sha256(subprocess.check_output(["xmllint", "--huge", "--c14n", OUT / "result"])).digest()


def same_orders() -> object:
    """Each destination's orders, whatever files and envelopes they are in."""
    found: dict[str, int] = {}
    for file in (own for own in OUT.glob("*.xml") if own.is_file()):
        orders = re.finditer(rb' id="\d+".*?</Total>', file.read_bytes(), re.DOTALL)
        name = re.split(r"[-.]", file.name)[0]
        found[name] = found.get(name, 0) + sum(hash(order[0]) for order in orders)
    return found


@dataclass(frozen=True)
class Case:
    job: str
    shape: str
    size: int
    # Shell commands, in which {x}, {peer}, {input} and {out} are filled in. One of the library has only the peer's.
    ours: str
    peers: dict[str, str]
    digest: Callable[[], object] | None = None
    before: str = ""

    @property
    def key(self) -> str:
        return f"{self.job.replace('`', '').replace(' --', ' ').replace(' ', '-')}/{self.shape}/{amount(self.size).replace(' ', '')}"

    @property
    def title(self) -> str:
        if self.shape == "files":
            return f"{self.size // TINY:,} files of 2 KB"
        name, _, packing = self.shape.partition(".")
        return f"{amount(self.size)} of {inputs.SHAPES[name].title}" + (f", as .{packing}" if packing else "")

    def input(self) -> Path:
        if self.size == TINY:
            return inputs.small_files(CACHE, 1) / "000000.xml"
        if self.shape == "files":
            return inputs.small_files(CACHE, self.size // TINY)
        return inputs.document(CACHE, self.shape, self.size)


def amount(size: int) -> str:
    return next(f"{size // unit} {name}" for unit, name in [(10**9, "GB"), (10**6, "MB"), (1000, "KB")] if size >= unit)


def names_of(key: str) -> str:
    shape = inputs.SHAPES.get(key, inputs.ORDERS)
    return join([shape.record, *shape.fields])


def check(key: str, size: int) -> Case:
    # simdxml's index of 2 GB takes more memory than many machines have.
    peers = ["quick-xml", "simdxml"][: 1 if size == LARGE else 2]
    return Case("`check`", key, size, "{x} check {input}", {own: f"{{peer}} {own} {{input}}" for own in peers})


def extract(key: str, size: int) -> Case:
    shape = inputs.SHAPES.get(key, inputs.ORDERS)
    fields = [f"--field=f{number}={path}" for number, path in enumerate(shape.fields.values())]
    ours = f"{{x}} extract {{input}} --records //{shape.record} {join(fields)} --format csv -o {{out}}/result"
    return Case("`extract`", key, size, ours, {"quick-xml": f"{{peer}} extract {{input}} {{out}}/result {names_of(key)}"},
                lambda: hashlib.sha256((OUT / "result").read_bytes().partition(b"\n")[2]).digest())


def transform(name: str, size: int, options: str = "") -> Case:
    sheet = CORPUS / f"maps/{name}.xsl"
    peers = {"xsltproc": f"xsltproc -o {{out}}/result {sheet} {{input}}"}
    if size == USUAL:
        peers["lxml"] = f"{LXML} {sheet} {{input}} {{out}}/result"
        peers["Saxon-HE"] = (f"java -cp /usr/share/java/Saxon-HE.jar net.sf.saxon.Transform -xsl:{sheet} "
                             "-s:{input} -o:{out}/result")
    return Case(f"`map {name}`", "orders", size, f"{{x}} map {sheet} {{input}} -o {{out}}/result {options}", peers, same_xml)


def validate(key: str, size: int, schema: Path) -> Case:
    return Case("`check --schema`", key, size, f"{{x}} check {{input}} --schema {schema}",
                {"xmllint": f"xmllint --stream --noout --schema {schema} {{input}}"})


def cases(samples: Path | None) -> Iterator[Case]:
    shapes = [key for key, shape in inputs.SHAPES.items() if shape.record]
    for make in check, extract:
        yield from (make("orders", size) for size in (TINY, SMALL, LARGE))
        yield from (make(key, USUAL) for key in shapes)
        yield make("files", 100_000 * TINY)
    yield Case("`check` a pipe", "orders", USUAL, "cat {input} | {x} check -",
               {"quick-xml": "cat {input} | {peer} quick-xml -"})
    for packing, tool in inputs.PACKERS.items():
        yield Case("`check`", f"orders.{packing}", USUAL, "{x} check {input}",
                   {f"{tool} and quick-xml": f"{tool} -dc {{input}} | {{peer}} quick-xml -"})
    for key in "orders", "rows", "articles":
        usual = check(key, USUAL)
        yield replace(usual, job="`check` on AVX2", ours=f"env XSLUICE_BACKEND=avx2 {usual.ours}")
    yield replace(check("orders", USUAL), job="`inspect`", ours="{x} inspect {input}")
    for size in TINY, SMALL, USUAL, LARGE:
        digest = same_orders if size in (SMALL, USUAL) else None
        yield Case("`route`", "orders", size, f"{{x}} route {{input}} {ROUTE}",
                   {"quick-xml": "{peer} route {input} {out}"}, digest)
    yield from (validate("orders", size, CORPUS / "schemas/orders/batch.xsd") for size in (TINY, SMALL, USUAL, LARGE))
    if samples:
        yield validate("statement", USUAL, samples / "documents/camt-053-v8/camt.053.001.08.xsd")
    yield from (transform("invoices", size) for size in (TINY, SMALL, USUAL))
    yield transform("by-customer", USUAL, "--transform-threshold 4MiB")
    yield transform("redact", USUAL)
    for size in SMALL, USUAL:
        yield Case("`flat parse`", "flat", size, f"{{x}} flat parse {{input}} --schema {HERE}/flat.xsd -o {{out}}/result",
                   {"csv": "{peer} flat {input} {out}/result"}, same_xml)
    yield Case("`flat write`", "flat-xml", USUAL, f"{{x}} flat write {{input}} --schema {HERE}/flat.xsd -o {{out}}/result",
               {"quick-xml and csv": "{peer} extract {input} {out}/result Order Id Date Name Country Total"},
               lambda: hash((OUT / "result").read_bytes().translate(None, b'\r"').removeprefix(b"Id,Date,Name,Country,Total\n")))
    for size in SMALL, USUAL, LARGE:
        yield Case("`run --once`", "orders", size, "{x} run {out}/app.toml --once",
                   {"quick-xml and a sync": "{peer} route-durably {input} {out}"}, same_orders if size < LARGE else None,
                   f"mkdir {{out}}/in && ln {{input}} {{out}}/in/ && cp {HERE}/app.toml {{out}}")
    for job, title in ("check", "library `check`"), ("extract", "library `Session`"), ("events", "library `Reader`"):
        for key, size in [("orders", TINY)] + [(own, SMALL) for own in ("orders", "rows", "articles", "soap") if own in shapes]:
            names = names_of(key) if job == "extract" else ""
            yield Case(title, key, size, "", {"quick-xml": f"{{peer}} library {{input}} {job} {names}"})


def run(case: Case, command: str, binary: str = "") -> tuple[float, str]:
    """Its seconds and what it printed."""
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    before, line = (own.format(x=binary, peer=PEER, input=case.input(), out=OUT) for own in (case.before, command))
    subprocess.run(before, shell=True, check=True)
    # A shell takes as long to start as a small job does.
    words = ["sh", "-c", line] if "|" in line else split(line)
    start = time.perf_counter()
    done = subprocess.run(words, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{line}\n{done.stderr}")
    return seconds, done.stdout


def measure(case: Case, binary: Path) -> chart.Row:
    if not case.ours:
        ours, theirs = map(float, run(case, case.peers["quick-xml"])[1].split())
        return chart.Row(case.job, case.title, "quick-xml", theirs, ours, None, 0)
    runners = [(case.ours, f"{binary} --threads {count}") for count in (1, 2)] + [(own, "") for own in case.peers.values()]
    # This run also fills the page cache.
    run(case, case.ours, f"/usr/bin/time -f %M -o {CACHE}/memory {binary}")
    memory = int((CACHE / "memory").read_text()) / 1024
    best, digests, spent = [1e9] * len(runners), [], [0.0] * len(runners)
    for turn in range(40 if case.size <= SMALL else 5):
        for at, runner in enumerate(runners):
            # What takes seconds varies little.
            if spent[at] < 4:
                seconds = run(case, *runner)[0]
                best[at], spent[at] = min(best[at], seconds), spent[at] + seconds
            if turn == 0 and at < 3 and case.digest:
                digests.append(case.digest())
    if any(own != digests[0] for own in digests):
        sys.exit(f"{case.key}: the output differs from the peer's")
    theirs, peer = min(zip(best[2:], case.peers))
    return chart.Row(case.job, case.title, peer, theirs, best[0], best[1], memory)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("only", nargs="?", default="", help="a pattern for cases, which are named like check/orders/2MB")
    parser.add_argument("--samples", type=Path, help="a folder of real documents, for the cases that repeat those")
    parser.add_argument("--chart", type=Path, help="where to draw the headline ratios, as SVG")
    arguments = parser.parse_args()
    if arguments.samples:
        inputs.add_samples(arguments.samples)
    CACHE.mkdir(exist_ok=True)
    subprocess.run(["cargo", "build", "--release", "-q", "--target-dir", CACHE / "target"], cwd=HERE, check=True)
    print(chart.HEADING)
    rows = {}
    for case in (own for own in cases(arguments.samples) if re.search(arguments.only, own.key)):
        rows[case.key] = measure(case, arguments.binary.resolve())
        print(rows[case.key].line(), flush=True)
    if arguments.chart:
        arguments.chart.write_text(chart.draw(rows))


if __name__ == "__main__":
    main()
