"""Draws the first table of docs/performance.md: python -m benchmarks.chart > docs/images/speed.svg"""

from html import escape
from math import log10
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "performance.md"
LEFT, DECADE, ROW, TOP = 400, 120, 24, 44
DECADES = range(4)


def rows(page: str) -> list[tuple[str, float]]:
    """Each job with its peer, and the ratio."""
    table = page[page.index("\n|") + 1 :].partition("\n\n")[0]
    cells = (
        [cell.replace("`", "").strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]
    )
    return [(f"{job} / {peer}", float(ratio.replace(",", ""))) for job, _, peer, _, ratio, _ in cells]


def chart(page: str) -> str:
    found = rows(page)
    width, bottom = LEFT + DECADE * DECADES[-1] + 40, TOP + ROW * len(found)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 30}"'
        ' font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LEFT}" y="26" font-weight="bold">Times as fast as the peer (log scale)</text>',
    ]
    for power in DECADES:
        x = LEFT + DECADE * power
        parts.append(f'<path d="M{x} {TOP}V{bottom}" stroke="#ddd"/>')
        parts.append(f'<text x="{x}" y="{bottom + 18}" text-anchor="middle">{10**power:,}</text>')
    for number, (label, ratio) in enumerate(found):
        y, length = TOP + ROW * number + ROW // 2, round(DECADE * log10(ratio))
        parts.append(f'<text x="{LEFT - 10}" y="{y + 4}" text-anchor="end">{escape(label)}</text>')
        parts.append(f'<path d="M{LEFT} {y}h{length}" stroke="#2a6fb0" stroke-width="16"/>')
        parts.append(f'<text x="{LEFT + max(length, 0) + 6}" y="{y + 4}">{ratio:,g}</text>')
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    print(chart(PAGE.read_text("utf-8")), end="")
