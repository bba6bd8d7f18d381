#!/usr/bin/env bash
# Fails if an image that this branch adds or changes has text with too little contrast.
# Usage: audit-changed-images.sh BASE [options of imgml predict]
set -euo pipefail

base=${1:?name the branch or commit to compare with, such as origin/main}
shift
cd "$(git rev-parse --show-toplevel)" # git names files from here.

# Not in a pipe: a git that failed would hand over no images, and the audit would report that none failed.
changed=$(git diff --name-only --diff-filter=d "$base...HEAD" --)
imgml predict - --model contrast --fail-on fail "$@" <<<"$changed"
