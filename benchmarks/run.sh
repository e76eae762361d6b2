#!/usr/bin/env bash
# Times umt-tf beside its peers. Usage: benchmarks/run.sh --data_dir=D --json=F
set -euo pipefail
source "$(dirname "$0")/../launch/environment.sh" ctranslate2

peers=${UMT_PEERS:-$root/.venv-peers}
install_peer() {
  local name=$1
  shift
  [[ -e $peers/$name/installed ]] && return
  "${PYTHON:-python3}" -m venv "$peers/$name"
  "$peers/$name/bin/pip" install --quiet "$@"
  touch "$peers/$name/installed"
}
install_peer opennmt "OpenNMT-tf[tensorflow]==2.32.*"
install_peer pytorch torch==2.13.0 transformers

exec python "$root/benchmarks/compare.py" --peers="$peers" "$@"
