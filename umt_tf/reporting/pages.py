"""Writes the tables into a page of the manual, so that no figure there is copied by hand."""

import re

from umt_tf.reporting.claims import claim_tables
from umt_tf.reporting.runs import Experiments
from umt_tf.reporting.tables import PAPER, paper_tables

NOT_MEASURED = "**This has not been measured yet.**"
_PLACE = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def with_tables(page: str, experiments: Experiments) -> str:
    """Replaces what stands between each `<!-- table: NAME -->` and its `<!-- end -->`."""
    tables = [*claim_tables(experiments)]
    for name, spec in PAPER.items():
        tables += paper_tables(name, experiments) if "rows" in spec else []
    texts = {table.name: table.as_markdown() for table in tables}
    return _PLACE.sub(lambda m: f"{m[1]}\n{texts.get(m[2], NOT_MEASURED)}\n\n{m[3]}", page)
