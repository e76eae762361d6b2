#!/usr/bin/env bash
# Table 6: six ways to fine-tune one stage 2.
set -euo pipefail
source "$(dirname "$0")/experiments.sh"
experiment table5/with_synthetic
every table6 table5/with_synthetic/stage2
