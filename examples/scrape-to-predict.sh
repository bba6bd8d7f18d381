#!/usr/bin/env bash
# From no data to answers: collects images of each class, trains on them, and labels a folder of new ones.
# Usage: [CONFIG=mine.yaml] scrape-to-predict.sh NEW_IMAGES LABEL=SOURCE LABEL=SOURCE... [options of imgml scrape]
set -euo pipefail

images=${1:?name the folder of images to label}
shift

imgml scrape "$@" --out scraped >&2
model=$(imgml train --data scraped ${CONFIG:+--config "$CONFIG"})
imgml evaluate scraped --model "$model" --require "${REQUIRE:-accuracy>=0.8}" --report scraped.html >&2
imgml predict "$images" --model "$model" --min-confidence 0.6 --format csv | tee predictions.csv
