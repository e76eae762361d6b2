import os
import subprocess
import sys

import pytest
from tiny import DEMO_FLAGS, ROOT, call

from umt_tf.bin.jobs import RECIPE
from umt_tf.bin.parser import Parser
from umt_tf.config.corpora import parse_data
from umt_tf.config.machine import MachineConfig
from umt_tf.config.search import SearchConfig
from umt_tf.download.catalog import catalog
from umt_tf.download.selection import items_for
from umt_tf.method.recipe import Recipe
from umt_tf.method.stages import Stage3
from umt_tf.pipeline.sizes import device_bytes, parameter_count
from umt_tf.reporting.additions import additions
from umt_tf.reporting.claims import CLAIMS
from umt_tf.reporting.runs import ROLES
from umt_tf.reporting.tables import PAPER
from umt_tf.run.folder import RunFolder

FLAGS = ROOT / "flags"
EXPERIMENTS = sorted(p for p in FLAGS.rglob("*.flags") if "--experiment=" in p.read_text())


def flags_of(path):
    return Parser(RECIPE).parse([f"--flagfile={FLAGS / path}"])


def recipe_of(path):
    return Recipe.from_flags(flags_of(path))


def test_every_flag_file_parses_and_every_experiment_plans(capsys, tmp_path):
    assert all(map(flags_of, FLAGS.rglob("*.flags")))
    for path in EXPERIMENTS:
        assert call("run", f"--flagfile={path}", "--dry_run", f"--run_dir={tmp_path}/run") is None
        assert "Memory on each device" in capsys.readouterr().out
    assert not (tmp_path / "run").exists()


def test_every_row_of_the_papers_tables_has_its_flag_file():
    names = [flags_of(path)["experiment"] for path in EXPERIMENTS]
    assert len(set(names)) == len(names)
    rows = [row for table in PAPER.values() for row in table.get("rows", [])]
    roles = {f"{row.get('family', 'paper')}/{row['run']}" for row in rows} | set(ROLES)
    assert {ROLES.get(role, role) for role in roles} <= set(names)


@pytest.mark.parametrize("name", CLAIMS)
def test_one_family_has_flag_files_for_all_of_a_claim(name):
    better, worse = CLAIMS[name]["better"], CLAIMS[name]["worse"]
    assert len(better) == len(worse)
    roles = [system.partition(":")[0] for system in better + worse]
    files = [f"{role.replace('main', 'run')}.flags" for role in roles]
    assert any(all((family / file).exists() for file in files) for family in FLAGS.iterdir())


def test_the_papers_recipe_has_the_papers_figures():
    recipe = recipe_of("paper/run.flags")
    data, model, one, two, three = (
        getattr(recipe, name) for name in ("data", "model", "stage1", "stage2", "stage3")
    )
    spec = parse_data(data)
    assert len(spec.languages.codes) == 12 and data.targets == ("gu", "kk", "ne", "si", "tr")
    pairs = {corpus.name for corpus in spec.corpora if "-" in corpus.name}
    assert pairs == {"en-ru", "en-zh", "en-hi", "en-ar", "en-ta", "en-te"}
    assert (data.vocab_size, data.vocab_lines, data.max_length) == (64_000, 2_000_000, 88)
    assert (data.normalization, data.deduplicate) == ("paper", False)
    assert (model.encoder_layers, model.decoder_layers) == (6, 6)
    assert (model.width, model.feed_forward, model.language_outputs) == (1024, 8192, "all")
    assert (one.optimizer, one.learning_rate, one.weight_decay) == ("adam", 2e-4, 0.2)
    assert (one.warmup_steps, one.steps, one.batch_size) == (4000, 1_200_000, 2048)
    assert (recipe.training.mono_share, recipe.training.temperature) == (0.5, 5)
    assert (two.steps, two.batch_size) == ((1_200_000, 240_000), 2048)
    assert two.target_share[1] == 2 * two.target_share[0] and two.pivot_lines[0] == 0
    assert (three.optimizer, three.batch_tokens, three.buckets) == ("adamax", 2000, 8)
    assert one.learning_rate == 4 * two.learning_rate == 16 * three.learning_rate
    routes = Stage3(cross_translation=("hi:gu", "hi:ne", "hi:si", "ru:kk", "ar:tr"))
    defaults = Recipe(data=data, stage3=routes, search=SearchConfig(whole_lines=True))
    assert recipe == defaults, "apart from text handling and routes, the defaults are the paper's"


@pytest.mark.parametrize("name", ["paper", "paper_small", "tatoeba", "demo"])
def test_the_papers_method_uses_none_of_our_additions(name):
    recipe = recipe_of(f"{name}/run.flags")
    assert additions(recipe) == [] and not recipe.data.devanagari


def test_table_4_holds_its_budget():
    for path in FLAGS.glob("paper/table4/*.flags"):
        corpora = [
            c for c in parse_data(recipe_of(path).data).corpora if c.name not in ("en", "kk")
        ]
        totals = [sum(c.cap for c in corpora if len(c.languages) == sides) for sides in (1, 2)]
        assert totals == [40_000_000, 12_000_000]


MEASURE_PEAK = """
import sys
from umt_tf.bin import stage1
from umt_tf.system import hardware
hardware.cores = lambda: 1  # a GPU takes one micro-batch at a time
stage1.main(sys.argv[1:])
import tensorflow as tf
print(tf.config.experimental.get_memory_info("CPU:0")["peak"])
"""


def test_the_memory_estimate_is_close_to_what_training_allocates(trained_run, tmp_path):
    machine = MachineConfig(precision="float32", micro_batch_tokens=2048)
    flags = [f"--run_dir={tmp_path}", f"--init_from={trained_run}/data", "--precision=float32"]
    flags += ["--width=256", "--feed_forward=2048", "--heads=4", "--dropout=0.1"]
    flags += ["--stage1_steps=2", "--stage1_batch_size=400", "--micro_batch_tokens=2048"]
    # The allocator that GPUs use, which counts its bytes.
    environment = os.environ | {"TF_CPU_ALLOCATOR_USE_BFC": "true", "TF_ENABLE_ONEDNN_OPTS": "0"}
    environment |= {"CUDA_VISIBLE_DEVICES": "", "TF_NUM_INTEROP_THREADS": "1"}
    peak = int(
        subprocess.check_output([sys.executable, "-c", MEASURE_PEAK, *flags], env=environment)
    )
    estimate = sum(device_bytes(RunFolder(tmp_path).recipe(), 3, machine).values())
    assert peak == pytest.approx(estimate, rel=0.15)


def test_by_that_estimate_the_papers_recipe_fits_a_16_gb_v100():
    recipe = recipe_of("paper/run.flags")
    assert parameter_count(recipe, 12) == 480_817_152
    assert sum(device_bytes(recipe, 12, MachineConfig()).values()) < 14 * 2**30


def test_the_catalog_provides_every_file_that_the_recipes_name():
    items = catalog(with_news_crawl=True)
    for path in EXPERIMENTS:
        if not {"demo", "paper_small", "gujarati", "unseen.flags", "unseen_stage2.flags"} & set(
            path.parts
        ):
            assert items_for(recipe_of(path).data, items)[1] == [], path


def test_the_plan_shows_the_sampling_shares(corpus, capsys):
    call("stage1", DEMO_FLAGS, f"--data_dir={corpus}", "--dry_run")
    rows = [line.split()[:3] for line in capsys.readouterr().out.splitlines()]
    assert ["pt", "1,500", "16.7%"] in rows and ["en-es", "1,500", "50.0%"] in rows


@pytest.mark.parametrize(("status", "requeued"), [(143, True), (0, False), (1, False)])
def test_the_slurm_job_requeues_itself_only_after_saving_on_a_signal(tmp_path, status, requeued):
    for name, body in (("srun", f"exit {status}"), ("scontrol", 'echo "$@"')):
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_JOB_ID": "7"}
    job = subprocess.run([ROOT / "launch/paper.sbatch"], env=environment, capture_output=True)
    assert (job.stdout, job.returncode) == ((b"requeue 7\n", 0) if requeued else (b"", status))
