import re

import pytest
from tiny import ROOT, call

from umt_tf.bin import backtranslate, download, export, jobs, models, prepare, score, translate
from umt_tf.reporting.pages import with_tables
from umt_tf.reporting.published import read_published

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
GROUPS = [
    *jobs.RECIPE,
    backtranslate.ShardOptions,
    download.DownloadOptions,
    export.ExportOptions,
    models.ModelOptions,
    prepare.PrepareOptions,
    score.ScoreOptions,
    translate.TranslateOptions,
]
FLAGS = {flag for group in GROUPS for flag in group.fields_by_flag()}
OF_OTHER_PROGRAMS = {"without", "flagfile", "help", "helpfull", "undefok", "logdir"}
OF_EXAMPLE_STAGES = {"polish_steps"}


def flags_named(text):
    """A switch such as `--nodeduplicate` counts as its flag."""
    named = re.findall(r"(?<![\w-])--([a-z]\w+)", text)
    return {flag[2:] if flag.startswith("no") and flag[2:] in FLAGS else flag for flag in named}


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_flags_files_and_links_that_a_page_names_exist(page):
    text = page.read_text()
    assert flags_named(text) <= FLAGS | OF_OTHER_PROGRAMS | OF_EXAMPLE_STAGES
    for link, anchor in re.findall(r"]\((?!http)([^)#\s]*)#?([^)\s]*)\)", text):
        linked = page.parent / link if link else page
        assert linked.exists() and (not anchor or anchor in anchors(linked)), f"{link}#{anchor}"
    for path in re.findall(r"`([\w/]+\.(?:py|sh|sbatch|ipynb))`", text):
        assert (ROOT / path).exists() or (ROOT / "umt_tf" / path).exists()


def test_every_flag_that_a_recipe_uses_is_documented():
    used = flags_named("\n".join(path.read_text() for path in ROOT.glob("flags/**/*.flags")))
    documented = flags_named("\n".join(path.read_text() for path in ROOT.glob("docs/*.md")))
    assert sorted(used - documented) == []


def test_the_studys_tables_are_those_of_the_published_scores():
    page = (ROOT / "docs/study.md").read_text()
    assert page == with_tables(page, read_published(ROOT / "docs")), "run docs/update.py"
    assert "noise not measured" not in page.partition("<!-- table")[2]


def test_the_python_examples_run(trained_run, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs/demo").symlink_to(trained_run)
    call("export", "--model=runs/demo", "--format=saved_model", "--output=exports/saved_model")
    pages = [page for page in PAGES if page.name != "extending.md"]  # it has a test of its own
    examples = re.findall(r"```python\n(.*?)```", "".join(p.read_text() for p in pages), re.S)
    for example in examples:
        exec(example, {})
    first, *_, last = capsys.readouterr().out.splitlines()
    assert last and first == repr([last])
