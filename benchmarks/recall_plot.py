"""A bar chart as SVG, so that drawing one needs no plotting library."""

from collections.abc import Mapping
from html import escape

_COLOURS = ("#8a9bb0", "#d9741a")
# In pixels.
_WIDTH, _LEFT, _TOP, _FULL_BAR, _BAR, _GAP = 680, 200, 56, 430, 16, 14


def bar_chart(title: str, groups: Mapping[str, Mapping[str, float]]) -> str:
    """A group of bars for each key. Values run from 0 to 1."""
    shapes = [f'<text x="16" y="28" font-size="16" font-weight="bold">{escape(title)}</text>']
    for place, series in enumerate(next(iter(groups.values()))):
        x = _WIDTH - 220 + 90 * place
        shapes.append(f'<rect x="{x}" y="17" width="12" height="12" fill="{_COLOURS[place]}"/>')
        shapes.append(f'<text x="{x + 18}" y="28">{escape(series)}</text>')
    y = _TOP
    for label, values in groups.items():
        middle = y + _BAR * len(values) // 2 + 4
        shapes.append(
            f'<text x="{_LEFT - 10}" y="{middle}" text-anchor="end">{escape(label)}</text>'
        )
        for colour, value in zip(_COLOURS, values.values(), strict=True):
            width = round(value * _FULL_BAR)
            shapes.append(
                f'<rect x="{_LEFT}" y="{y}" width="{width}" height="{_BAR - 2}" fill="{colour}"/>'
            )
            shapes.append(f'<text x="{_LEFT + width + 6}" y="{y + 12}">{value:.3f}</text>')
            y += _BAR
        y += _GAP
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y}" role="img"'
        ' font-family="sans-serif" font-size="13" fill="#222">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(shapes) + "\n</svg>\n"
    )
