#!/usr/bin/env bash
# Table 7: the amount and the domain of a target's text.
set -euo pipefail
source "$(dirname "$0")/experiments.sh"
share_vocabulary
# On Tatoeba, a run of Table 4 is the row that has all of the text.
[[ $family == paper ]] || experiment table4/two_auxiliaries
every table7
