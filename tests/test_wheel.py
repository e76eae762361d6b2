"""The package as users install it, away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv

from tiny import ROOT, TINY_FLAGS


def test_the_demo_and_translation_work_from_an_installed_wheel(tmp_path):
    source = tmp_path / "source"
    ignored = shutil.ignore_patterns(".*", "runs", "build", "*.egg-info", "__pycache__")
    source.mkdir()
    for name in ("umt_tf", "flags"):
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=ignored)
    for name in ("setup.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", f"--wheel-dir={tmp_path}", source], check=True)
    shutil.rmtree(source)

    # A new environment that borrows this one's libraries, but not its editable umt-tf.
    venv.create(tmp_path / "env")
    binaries = tmp_path / "env/bin"
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run(
        [*pip, "--python", binaries / "python", "install", "--no-deps", wheel], check=True
    )
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def run(binary, *arguments, **options):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        options |= {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True}
        done = subprocess.run([binaries / binary, *arguments], **options)
        assert done.returncode == 0, done.stderr
        return done

    assert run("python", "-c", "import umt_tf; print(umt_tf.__file__)").stdout.startswith(
        str(packages)
    )
    assert len([run(path.name, "--help") for path in binaries.glob("umt-*")]) == 12
    assert {path.name for path in packages.glob("umt_tf/*/*.toml")} == {
        path.name for path in ROOT.glob("umt_tf/*/*.toml")
    }
    short = [
        "--stage1_steps=200",
        "--stage2_steps=5",
        "--stage2_target_share=0.01",
        "--beam_size=1",
    ]
    demo = run("umt-demo", "--run_dir=demo", *TINY_FLAGS[1:], *short)
    assert all(text in demo.stdout for text in ("copy", "stage3", "does not measure", "--logdir"))
    assert all(line[2] == ":" for line in demo.stderr.splitlines()), "only our own log lines"
    translated = run("umt-translate", "--model=demo", "--from=es", "--to=en", input="La casa.\n\n")
    assert [bool(line) for line in translated.stdout.splitlines()] == [True, False]
