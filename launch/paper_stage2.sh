#!/usr/bin/env bash
# One step of launch/paper.sh.
UMT_STEP=stage2 exec "$(dirname "$0")/paper.sh" "$@"
