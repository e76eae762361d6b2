#!/usr/bin/env bash
# Times umt-tf beside its peers. Usage: benchmarks/run.sh --data_dir=D --json=F
set -euo pipefail
source "$(dirname "$0")/../launch/environment.sh" ctranslate2

peers=${UMT_PEERS:-$root/.venv-peers}
install_peer() {
  local name=$1 python=$2
  shift 2
  [[ -e $peers/$name/installed ]] && return
  "$python" -m venv "$peers/$name"
  "$peers/$name/bin/pip" install --quiet "$@"
  touch "$peers/$name/installed"
}
# OpenNMT-tf needs TensorFlow 2.13, which has no build for a Python after 3.11.
install_peer opennmt "${OPENNMT_PYTHON:-python3.11}" "OpenNMT-tf[tensorflow]==2.32.*"
install_peer pytorch python torch==2.13.0 transformers

exec python "$root/benchmarks/compare.py" --peers="$peers" "$@"
