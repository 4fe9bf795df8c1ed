"""The examples of the manual."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def examples(page):
    """The text of each fenced block of a page."""
    return re.findall(r"^```\w+\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)
