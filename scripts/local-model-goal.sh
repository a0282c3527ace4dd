#!/usr/bin/env bash
# Has the model that local-model.sh prepared carry out a one-step goal on the calculator, and checks the display.
set -euo pipefail
tapfleet=$(realpath "$1")
model=$2
cd "$(dirname "$0")/.."
source scripts/throwaway-fleet.sh

serve_local_model "$model"
start_fleet "$tapfleet" --desktop

# So small a model cannot check its claim, and the task ends as unverified. The display is what counts here.
"$tapfleet" run -f - <<'TASK' || true
goal: Tap the button "7".
max_steps: 1
timeout_s: 1800
setup:
  - launch_app: calculator
TASK
"$tapfleet" run -f - <<<'- assert: { role: textbox, text: 7 }'
