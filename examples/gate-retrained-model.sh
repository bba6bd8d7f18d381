#!/usr/bin/env bash
# Trains a new model, and prints its folder only if it is good enough and no worse than the current one.
# Usage: [REQUIRE='accuracy>=0.9'] gate-retrained-model.sh DATA CURRENT_MODEL [options of imgml train]
set -euo pipefail

data=${1:?name the dataset}
current=${2:?name the model in use}
shift 2
score=(imgml evaluate "$data")
[[ " $* " != *" --labels-from-names "* ]] || score+=(--labels-from-names)

"${score[@]}" --model "$current" --format json >baseline.json
candidate=$(imgml train --data "$data" "$@")
"${score[@]}" --model "$candidate" --baseline baseline.json --require "${REQUIRE:-accuracy>=0.9}" \
  --report gate.html --junit gate.xml --format markdown | tee -a "${GITHUB_STEP_SUMMARY:-/dev/null}" >&2
echo "$candidate"
