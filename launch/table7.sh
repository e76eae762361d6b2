#!/usr/bin/env bash
# Table 7: the amount and the domain of a target's text.
set -euo pipefail
source "$(dirname "$0")/experiments.sh"
# On Tatoeba, Table 5's run is the row that has all of the text.
[[ $family == paper ]] || experiment table5/with_synthetic
share_vocabulary
every table7
