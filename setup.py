from pathlib import Path

from setuptools import find_packages, setup

BINARIES = (
    "backtranslate demo download evaluate export prepare run score stage1 stage2 stage3 translate"
)
TENSORFLOW = ">=2.22,<2.23"  # tensorflow-text is built against one minor version

setup(
    name="umt-tf",
    version="0.1.0",
    description="Multilingual unsupervised machine translation for rare languages, in TensorFlow",
    long_description=Path(__file__).with_name("README.md").read_text("utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.14",
    packages=find_packages(include=["umt_tf*"]),
    # umt_tf/demo/flags is a link to flags/demo, so the wheel has the one copy.
    package_data={
        "umt_tf": ["py.typed"],
        "umt_tf.download": ["catalog.toml"],
        "umt_tf.reporting": ["*.toml"],
        "umt_tf.demo": ["flags/*.flags"],
    },
    install_requires=[
        f"tensorflow{TENSORFLOW}",
        f"tensorflow-text{TENSORFLOW}",
        f"tensorboard{TENSORFLOW}",
        "keras>=3.16,<4",
        "sentencepiece>=0.2.3",
        "sacrebleu>=2.6,<3",
        "sacremoses>=0.2",
        "indic-nlp-library>=0.92",
        "absl-py>=2.5",
        "babel>=2.19",
        "filelock>=4.7",
        "langcodes>=3.5",
        "msgspec>=0.23",
        "mtdata>=0.5,<0.6",
        "numpy>=2.5,<2.6",  # TensorFlow 2.22 cannot be imported with 2.6
        "openpyxl>=3.1",
        "py3langid>=0.4",
        "rapidfuzz>=4.1",
        "regex>=2027.1",
        "requests>=2.34",
        "scipy>=1.18",
        "sentencex>=1.0.32",
        "tabulate>=0.10",
        "tqdm>=4.70",
        "urllib3>=2.8",
        "usfmtc>=0.4",
    ],
    extras_require={
        "gpu": [f"tensorflow[and-cuda]{TENSORFLOW}"],
        # cuDNN 9.11 dropped the V100.
        "v100": [f"tensorflow[and-cuda]{TENSORFLOW}", "nvidia-cudnn-cu12<9.11"],
        "ctranslate2": ["ctranslate2>=4.9,<5"],
        "pretrained": ["huggingface-hub>=2.10", "safetensors>=0.8"],
        "parquet": ["pyarrow>=27.0"],
        "notebooks": ["jupyterlab", "nbconvert", "ipykernel", "matplotlib"],
        "test": ["hypothesis", "markdown-it-py", "mypy", "pytest", "pytest-xdist", "ruff"],
    },
    entry_points={
        "console_scripts": [f"umt-{name}=umt_tf.bin.{name}:main" for name in BINARIES.split()]
    },
)
