import re
from pathlib import Path

import selfevod


def test_no_pattern_repeats_a_group_possessively():
    """Before Python 3.11.5, as on Debian 12, `(?:…)*+` matches wrongly. `(?>(?:…)*)` does not."""
    root = Path(selfevod.__file__).parent
    sources = [*root.rglob("*.py"), *root.rglob("*.toml")]
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")
    assert [path.name for path in sources if possessive.search(path.read_text("utf-8"))] == []
