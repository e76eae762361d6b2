"""Asks mtdata which News Crawl files there are."""

import os
import subprocess
import sys
import tempfile

from umt_tf.errors import UserError

_QUERY = """
from mtdata.index import INDEX
for entry in INDEX.entries.values():
    if entry.did.name == "news_crawl":
        print(entry.url)
"""


def news_crawl_urls() -> list[str]:
    """In a process and folder of its own: mtdata's index runs any `mtdata*.py` that it finds."""
    with tempfile.TemporaryDirectory() as folder:
        query = subprocess.run(
            [sys.executable, "-c", _QUERY],
            cwd=folder,
            env=os.environ | {"MTDATA": folder},
            capture_output=True,
            text=True,
        )
    if query.returncode:
        raise UserError(f"mtdata could not list News Crawl: {query.stderr.splitlines()[-1]}")
    return [line for line in query.stdout.splitlines() if line.startswith("http")]
