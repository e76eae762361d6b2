#!/usr/bin/env bash
# Tables 2 and 3: the main experiment and the supervised baseline.
set -euo pipefail
source "$(dirname "$0")/experiments.sh"
experiment main
experiment baseline
