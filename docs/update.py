"""Publishes the scored runs under a folder, and writes the tables of study.md again.

Usage: python docs/update.py [RUNS]
"""

import sys
from pathlib import Path

from umt_tf.errors import UserError
from umt_tf.reporting.pages import with_tables
from umt_tf.reporting.published import publish, read_published
from umt_tf.reporting.runs import find_experiments
from umt_tf.system.atomic import write_text

DOCS = Path(__file__).parent


def main(runs: str | None = None) -> None:
    publish(find_experiments(Path(runs)) if runs else {}, DOCS)
    page = DOCS / "study.md"
    write_text(page, with_tables(page.read_text("utf-8"), read_published(DOCS)))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except UserError as error:
        sys.exit(str(error))
