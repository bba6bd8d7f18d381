#!/usr/bin/env bash
# Audits two banners, then teaches the captcha reader a style that it has never seen: seven-segment displays.
# It downloads nothing, and writes only to demo/.
set -euo pipefail

banners="$(dirname "$0")/banners"
mkdir -p demo
out="$(mktemp -d demo/run-XXXX)"

step() {
  printf '\n$ %s\n' "$*"
  "$@"
}

# One banner has faint text, so the check ends with exit code 1.
step imgml predict "$banners" --model contrast --fail-on fail --annotate "$out/audit" || test $? -eq 1

step imgml augment --generate digits --style seven-segment --count 1000 --out "$out/displays"
step imgml evaluate "$out/displays" --model captcha
step imgml train --model captcha --data "$out/displays" --time 40s --out "$out/reader"
step imgml evaluate "$out/displays" --model "$out/reader"
step imgml augment --generate digits --style seven-segment --count 5 --seed 1 --out "$out/new"
step imgml predict "$out/new" --model "$out/reader"

printf '\nThe marked-up banners are in %s\n' "$out/audit"
