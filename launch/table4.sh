#!/usr/bin/env bash
# Table 4: more auxiliary languages at a fixed amount of data.
set -euo pipefail
source "$(dirname "$0")/experiments.sh"
share_vocabulary
every table4
