"""The marks on Salience's own output, by which Perceive knows it when it comes back."""

# Rarer than the thin bars, which editors use as indent guides and multiplexers as borders.
GUTTER = "┋"
JSON_SIGNATURE = "   }"
# The web page's title ends in this.
PAGE_TITLE = f"{GUTTER} Salience"


def signed(line: str) -> str:
    """Mark one line of JSON as ours."""
    return line.removesuffix("}") + JSON_SIGNATURE if line.endswith("}") else line
