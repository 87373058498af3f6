#!/usr/bin/env python3
"""Measures the store on PostgreSQL. The servers are those of `.ci/servers start SERVERS_FOLDER postgres s3`.

  throughput  orders from a folder to three batched ports, on the embedded store and on PostgreSQL
  maps        orders through a map, by one host and by two, each with one thread on a core of its own
  large       one message from file to file, and the host's peak memory
  costs       what PostgreSQL spends on a batch, a post and an idle host. Nothing else may use it meanwhile
"""
import argparse
import asyncio
import os
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

CORPUS = Path(__file__).resolve().parent.parent / "corpus"
POSTGRES = "postgres://postgres:secret@127.0.0.1:15432/{}?sslmode=disable"
S3 = "http://127.0.0.1:18333"
BATCH = 8192
# What each map writes once for an order.
MAPS = {"labels.xsl": b"<Labels", "shipping.xsl": b"<Shipments", "redact.xsl": b"<Order "}
RECEIVE = """[receive.orders]
from = "in/*.xml"
settle = "0s"
records = "//Order"
fields = { id = "@id", country = "Customer/Country", total = "Total" }
"""
FILTERS = {
    "large": "total > 20000",
    "us": 'total <= 20000 and country == "US"',
    "rest": 'total <= 20000 and country != "US"',
}
ROUTE = RECEIVE + "".join(
    f"[send.{name}]\nfilter = '{test}'\nto = 'out/{name}/%MessageID%.xml'\nbatch = 10000\n"
    for name, test in FILTERS.items())
TO_ALL = "[send.all]\nfilter = 'true'\nto = 'out/%MessageID%.xml'\n"


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def sql(statement: str) -> str:
    return output("psql", "-XAtq", POSTGRES.format("postgres"), "-c", statement)


def wait_until(holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 1800
    while not holds():
        if time.monotonic() > deadline:
            sys.exit("it never finished")
        time.sleep(0.05)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def write_orders(size: int) -> tuple[Path, int]:
    """Repeats the corpus's orders, and gives their number."""
    head, body, tail = re.split(r"(?<=<b:Body>)|(?=</b:Body>)", (CORPUS / "orders.xml").read_text())
    copies = max(1, round(size / len(body)))
    with open(work / "input.xml", "w") as file:
        file.writelines([head, *[body] * copies, tail])
    return work / "input.xml", copies * body.count("<Order ")


class Site:
    """An application in a new folder. `kind` is `embedded`, or says where a new database has its bodies."""

    def __init__(self, kind: str, toml: str) -> None:
        self.name = f"scaling_{uuid.uuid4().hex}"
        self.kind, self.folder = kind, work / self.name
        for name in "in", "bodies":
            (self.folder / name).mkdir(parents=True)
        keys = "min-free = 0\n"
        if kind != "embedded":
            sql(f"CREATE DATABASE {self.name}")
            account = f"endpoint = '{S3}', access-key = 'test', secret-key = 'secret'"
            bucket = f"{{ address = 's3://test/{self.name}', {account} }}"
            keys += f"store = '{POSTGRES.format(self.name)}'\nbodies = {bucket if kind == 's3' else repr('bodies')}\n"
        if kind == "s3":
            output("curl", "-sS", "--noproxy", "*", "--aws-sigv4", "aws:amz:us-east-1:s3", "-u", "test:secret",
                   "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "-X", "PUT", f"{S3}/test")
        (self.folder / "app.toml").write_text(f"{keys}monitor = '127.0.0.1:${{MONITOR}}'\n{toml}")

    def __enter__(self) -> "Site":
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.folder)
        if self.kind != "embedded":
            sql(f"DROP DATABASE {self.name} WITH (FORCE)")

    def put(self, source: Path) -> None:
        os.link(source, self.folder / "in/orders.xml")

    def spawn(self, command: str, *rest: str, monitor: int, core: int | None = None) -> "subprocess.Popen[bytes]":
        pin = [] if core is None else ["taskset", "-c", str(core)]
        environment = {"PATH": os.environ["PATH"], "MONITOR": str(monitor)}
        with open(self.folder / f"{monitor}.log", "w") as log:
            line = [*pin, str(options.binary.resolve()), command, "app.toml", *rest]
            return subprocess.Popen(line, cwd=self.folder, env=environment, stdout=log, stderr=log)

    def run(self, command: str, *rest: str) -> tuple[float, float]:
        """Gives seconds, and the peak memory in MiB."""
        monitor, start = free_port(), time.monotonic()
        _, status, usage = os.wait4(self.spawn(command, *rest, monitor=monitor).pid, 0)
        if status:
            sys.exit(f"{command} failed:\n{(self.folder / f'{monitor}.log').read_text()}")
        return time.monotonic() - start, usage.ru_maxrss / 1024

    def once(self) -> tuple[float, float]:
        os.sync()
        return self.run("run", "--once")

    @contextmanager
    def host(self, core: int | None = None) -> Iterator[Callable[[str], int]]:
        """Gives what reads one of its counters, summed over the ports."""
        monitor = free_port()
        child = self.spawn("run", *([] if core is None else ["--threads", "1"]), monitor=monitor, core=core)

        def log() -> str:
            text = (self.folder / f"{monitor}.log").read_text()
            if child.poll() is not None or "suspended" in text:
                sys.exit(f"a host failed:\n{text}")
            return text

        def counter(name: str) -> int:
            log()
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(f"http://127.0.0.1:{monitor}/metrics") as page:
                return sum(map(int, re.findall(rf"^xsluice_{name}_total\S* (\d+)", page.read().decode(), re.M)))

        try:
            wait_until(lambda: "started" in log())
            yield counter
        finally:
            child.terminate()
            child.wait()

    def expect(self, tag: bytes, count: int) -> None:
        found = sum(path.read_bytes().count(tag) for path in (self.folder / "out").rglob("*.xml"))
        if found != count:
            sys.exit(f"{found} records of {count} were delivered")


def spread(times: list[float]) -> str:
    return f"{statistics.median(times):7.2f} s ({min(times):.2f} to {max(times):.2f})"


def throughput() -> None:
    source, count = write_orders(options.size)
    times: dict[str, list[float]] = {"embedded": [], "folder": [], "s3": []}
    for _ in range(options.rounds):
        for kind, own in times.items():
            with Site(kind, ROUTE) as site:
                site.put(source)
                own.append(site.once()[0])
                site.expect(b"<Order ", count)
    for kind, own in times.items():
        seconds = statistics.median(own)
        print(f"{kind:9}{spread(own)} {source.stat().st_size / seconds / 1e6:6.0f} MB/s "
              f"{statistics.median(times['embedded']) / seconds:5.0%} of embedded")


def map_orders(source: Path, count: int, cores: list[int], is_backlog: bool) -> float:
    keys = f"map = '{CORPUS}/maps/{options.map}'\nbatch = 10000\nenvelope = 'All'\n"
    with Site("folder", RECEIVE + TO_ALL + keys) as site, ExitStack() as hosts:
        if is_backlog:
            site.run("ports", "stop", "all")
            site.put(source)
            site.once()
        counters = [hosts.enter_context(site.host(core)) for core in cores]
        os.sync()
        start = time.monotonic()
        if is_backlog:
            site.run("ports", "start", "all")
        else:
            site.put(source)
        wait_until(lambda: sum(counter("delivered") for counter in counters) >= count)
        seconds = time.monotonic() - start
        shares = " and ".join(f"{counter('delivered') / count:.0%}" for counter in counters)
        print(f"  {seconds:.2f} s, {shares} of the orders", file=sys.stderr)
        site.expect(MAPS[options.map], count)
        return seconds


def maps() -> None:
    source, count = write_orders(options.size)
    cores = sorted(os.sched_getaffinity(0))
    for name, is_backlog in ("backlog", True), ("end to end", False):
        times = [map_orders(source, count, cores[:hosts], is_backlog) for hosts in (1, 2) * options.rounds]
        one, two = times[::2], times[1::2]
        print(f"{name:11}one host {spread(one)}   two {spread(two)}   "
              f"{statistics.median(one) / statistics.median(two):.2f}x   {count} orders")


def large() -> None:
    source, _ = write_orders(options.large_size)
    for kind in "folder", "s3":
        with Site(kind, f"[receive.whole]\nfrom = 'in/*.xml'\nsettle = '0s'\n{TO_ALL}") as site:
            site.put(source)
            seconds, memory = site.once()
            [delivered] = (site.folder / "out").iterdir()
            output("cmp", source, delivered)
            print(f"{kind:7}{seconds:7.1f} s {memory:5.0f} MiB at the peak, all {source.stat().st_size} bytes equal")


def spent(site: Site) -> list[float]:
    """PostgreSQL's commits, those that wrote, bytes of WAL and milliseconds of CPU, so far."""
    # A session reports its counts when it ends.
    wait_until(lambda: sql(f"SELECT count(*) FROM pg_stat_activity WHERE datname = '{site.name}'") == "0")
    row = sql("SELECT xact_commit, pg_snapshot_xmax(pg_current_snapshot()), pg_current_wal_lsn() - '0/0' "
              f"FROM pg_stat_database WHERE datname = '{site.name}'")
    time.sleep(0.2)
    server = (options.servers / "pg/postmaster.pid").read_text().split()[0]
    ticks = 0
    for pid in server, *output("ps", "-o", "pid=", "--ppid", server).split():
        ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return [*map(float, row.split("|")), ticks * 1000 / os.sysconf("SC_CLK_TCK")]


def cost(site: Site, action: Callable[[], object]) -> list[float]:
    before = spent(site)
    action()
    return [now - then for now, then in zip(spent(site), before)]


def stay_idle(site: Site, seconds: float) -> None:
    with site.host():
        time.sleep(seconds)


def least_cost(site: Site, action: Callable[[], object]) -> list[float]:
    """The first run creates the store, and the first change to a page logs all of it."""
    return [min(own) for own in zip(*(cost(site, action) for _ in range(3)))]


def report(name: str, total: list[float], empty: list[float], units: float, note: str = "") -> None:
    """`empty` is the cost of a host that starts and stops."""
    commits, writes, wal, cpu = ((own - fixed) / units for own, fixed in zip(total, empty))
    print(f"{name:28}{commits:8.2f} commits {writes:7.2f} that write {wal:8.0f} B of WAL {cpu:7.3f} ms of CPU   {note}")


async def post(port: int, clients: int) -> int:
    """Gives the number of posts that were accepted."""
    body = f"<Order><Note>{'x' * 970}</Note></Order>"
    request = f"POST /in HTTP/1.1\r\nhost: localhost\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode()
    end = time.monotonic() + options.seconds

    async def client() -> int:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        count = 0
        while time.monotonic() < end:
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            if not head.startswith(b"HTTP/1.1 202"):
                raise RuntimeError(head)
            await reader.readexactly(int(head.lower().partition(b"content-length:")[2].split()[0]))
            count += 1
        writer.close()
        return count

    return sum(await asyncio.gather(*(client() for _ in range(clients))))


def batch_costs() -> None:
    # Orders this small fill a batch by their number, so the number of batches is known.
    orders = "".join(f"<Order id='{n}'><Customer><Country>{['US', 'DE'][n % 2]}</Country></Customer>"
                     f"<Total>{n * 7919 % 30000}</Total></Order>" for n in range(BATCH))
    with open(work / "input.xml", "w") as file:
        file.writelines(["<Orders>", *[orders] * options.batches, "</Orders>"])
    with Site("folder", ROUTE) as site:
        for port in FILTERS:
            site.run("ports", "stop", port)
        empty = least_cost(site, site.once)
        site.put(work / "input.xml")
        report("a batch received", cost(site, site.once), empty, options.batches)
        for port in FILTERS:
            site.run("ports", "start", port)
        report("a batch sent by 3 ports", cost(site, site.once), empty, options.batches)
        site.expect(b"<Order ", BATCH * options.batches)
        idle = least_cost(site, lambda: stay_idle(site, 1 + options.seconds))
        report("a second of an idle host", idle, least_cost(site, lambda: stay_idle(site, 1)), options.seconds)


def post_costs(clients: int, state: str) -> None:
    port, count = free_port(), 0
    with Site("folder", f"[receive.web]\nfrom = 'http://127.0.0.1:{port}/in'\n{TO_ALL}state = '{state}'\n") as site:
        def load() -> None:
            nonlocal count
            with site.host() as counter:
                count = asyncio.run(post(port, clients))
                wait_until(lambda: state == "stopped" or counter("delivered") >= count)

        empty, total = least_cost(site, lambda: stay_idle(site, 0)), cost(site, load)
        name = f"a post {'stored' if state == 'stopped' else 'sent too'}, {clients} at once"
        report(name, total, empty, count, f"{count / options.seconds:.0f} posts/s")


def costs() -> None:
    batch_costs()
    for state in "stopped", "started":
        for clients in 1, 64:
            post_costs(clients, state)
    with Site("folder", "") as site:
        url = POSTGRES.format(site.name)
        output("psql", "-Xq", url, "-c", "CREATE TABLE t (id bigserial PRIMARY KEY, body text)")
        (work / "insert.sql").write_text("INSERT INTO t (body) VALUES (repeat('x', 200))")
        for clients in 1, 16:
            said = output("pgbench", "-nMprepared", f"-c{clients}", f"-T{options.seconds}", f"-f{work}/insert.sql", url)
            rate = float(said.partition("tps = ")[2].split()[0])
            print(f"pgbench, {clients} at once: {rate:.0f} commits/s of one row")


def size(text: str) -> int:
    return int(float(text[:-1]) * {"K": 1e3, "M": 1e6, "G": 1e9}[text[-1]]) if text[-1].isalpha() else int(text)


PARTS = {part.__name__: part for part in (throughput, maps, large, costs)}
parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("binary", type=Path)
parser.add_argument("servers", type=Path)
parser.add_argument("parts", nargs="*", help="all by default")
parser.add_argument("--size", type=size, default="300M", help="of the orders (%(default)s)")
parser.add_argument("--large-size", type=size, default="5G", help="of the one message (%(default)s)")
parser.add_argument("--rounds", type=int, default=5, help="for a median (%(default)s)")
parser.add_argument("--map", default="labels.xsl", choices=MAPS, help="from the corpus (%(default)s)")
parser.add_argument("--batches", type=int, default=400, help="for the costs (%(default)s)")
parser.add_argument("--seconds", type=int, default=5, help="of each run of posts (%(default)s)")
options = parser.parse_intermixed_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"there is no part {unknown.pop()}")
with tempfile.TemporaryDirectory(prefix="scaling-") as temporary:
    work = Path(temporary)
    for part in options.parts or PARTS:
        print(f"== {part}", flush=True)
        PARTS[part]()
