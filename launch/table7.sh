#!/usr/bin/env bash
# Table 7: the amount and the domain of a target's text.
set -euo pipefail
source "$(dirname "$0")/experiments.sh"
every table7
