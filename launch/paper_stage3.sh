#!/usr/bin/env bash
# One step of launch/paper.sh.
UMT_STEP=stage3 exec "$(dirname "$0")/paper.sh" "$@"
