#!/usr/bin/env bash
# Stage 2 with synthetic pairs trained one way, and both ways. The two runs share stage 1.
set -euo pipefail
source "$(dirname "$0")/experiments.sh"
case $family in
  scripture) origin=baselines/paper both=baselines/both_directions ;;
  tatoeba) origin=main both=both_directions ;;
  *) origin=table5/with_synthetic both=both_directions ;;
esac
experiment $origin
experiment $both $origin/stage1
