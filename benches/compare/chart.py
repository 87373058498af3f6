"""Figures as a table's rows, and the headline ones as a picture."""

from dataclasses import dataclass

HEADING = ("| Job | Input | Fastest peer | Its time | One thread | Two threads | MiB |\n"
           "| --- | --- | --- | ---: | ---: | ---: | ---: |")
HEADLINES = {
    "check/orders/100MB": "check, tag-dense",
    "check/rows/100MB": "check, attributes",
    "check/articles/100MB": "check, long text",
    "extract/orders/100MB": "extract to CSV",
    "route/orders/100MB": "route to three files",
    "check-schema/orders/100MB": "validate",
    "map-invoices/orders/100MB": "map, streamed",
    "map-by-customer/orders/100MB": "map, spilled to disk",
    "flat-parse/flat/100MB": "flat file to XML",
}


@dataclass(frozen=True)
class Row:
    job: str
    input: str
    peer: str
    # In seconds.
    theirs: float
    one: float
    two: float | None
    memory: float

    def line(self) -> str:
        unit, name = next(own for own in [(1, "s"), (1e-3, "ms"), (1e-6, "µs")] if self.theirs >= own[0] or own[1] == "µs")
        ratios = [f"{self.theirs / own:.1f}" if own else "" for own in (self.one, self.two)]
        cells = [self.job, self.input, self.peer, f"{self.theirs / unit:.3g} {name}", *ratios,
                 f"{self.memory:.0f}" if self.memory else ""]
        return f"| {' | '.join(cells)} |"


def draw(rows: dict[str, Row]) -> str:
    shown = [(title, rows[key]) for key, title in HEADLINES.items() if key in rows]
    left, step, top = 260, 34, 48
    scale = 400 / max(row.theirs / (row.two or row.one) for _, row in shown)
    bottom = top + step * len(shown)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {bottom + 24}" font-family="sans-serif" font-size="12">',
             '<rect width="100%" height="100%" fill="#fff"/>',
             '<text x="12" y="24" font-size="14" font-weight="bold">Times the speed of the fastest peer, on 100 MB</text>']
    colours = {"one thread": "#8fb8de", "two threads": "#1f5f99"}
    for at, (label, colour) in enumerate(colours.items()):
        x = 500 + 105 * at
        parts.append(f'<rect x="{x}" y="14" width="12" height="12" fill="{colour}"/><text x="{x + 17}" y="24">{label}</text>')
    for at, (title, row) in enumerate(shown):
        y = top + at * step
        parts.append(f'<text x="{left - 8}" y="{y + 17}" text-anchor="end">{title} <tspan fill="#666">({row.peer})</tspan></text>')
        for offset, seconds, colour in zip((0, 14), (row.one, row.two or row.one), colours.values()):
            ratio = row.theirs / seconds
            parts.append(f'<rect x="{left}" y="{y + offset}" width="{ratio * scale:.0f}" height="12" fill="{colour}"/>'
                         f'<text x="{left + ratio * scale + 5:.0f}" y="{y + offset + 10}">{ratio:.1f}</text>')
    x = round(left + scale)
    parts.append(f'<path d="M{x} {top - 6}V{bottom}" stroke="#333" stroke-dasharray="3"/>'
                 f'<text x="{x}" y="{bottom + 14}" text-anchor="middle">the peer</text></svg>\n')
    return "\n".join(parts)
