#!/usr/bin/env bash
# Table 5: stages 2 and 3 with and without synthetic data.
set -euo pipefail
source "$(dirname "$0")/experiments.sh"
experiment table5/with_synthetic
experiment table5/without_synthetic table5/with_synthetic/stage1
