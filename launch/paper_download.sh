#!/usr/bin/env bash
# One step of launch/paper.sh.
UMT_STEP=download exec "$(dirname "$0")/paper.sh" "$@"
