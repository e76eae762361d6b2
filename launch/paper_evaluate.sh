#!/usr/bin/env bash
# One step of launch/paper.sh.
UMT_STEP=evaluate exec "$(dirname "$0")/paper.sh" "$@"
