#!/usr/bin/env bash
# Has the model that local-model.sh prepared carry out a one-step goal on the calculator, and checks the display.
set -euo pipefail
tapfleet=$(realpath "$1")
model=$2
cd "$(dirname "$0")/.."
source scripts/throwaway-fleet.sh

port=$("$model/tools/bin/python" -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
# The model's own chat template knows nothing of tools.
"$model/build/bin/llama-server" -m "$model/model.gguf" --host 127.0.0.1 --port "$port" -c 8192 -np 1 --jinja --offline \
    --chat-template-file "$model/tool-calls.jinja" >"$scratch/model.log" 2>&1 &
background+=($!)
wait_until $! "$scratch/model.log" grep -q 'listening on' "$scratch/model.log"

export TAPFLEET_MODEL=smollm2-1.7b TAPFLEET_MODEL_PROVIDER=openai TAPFLEET_MODEL_BASE_URL=http://127.0.0.1:$port/v1
export TAPFLEET_MODEL_API_KEY=none TAPFLEET_MODEL_IMAGES=0 TAPFLEET_MODEL_REFLECT=false TAPFLEET_MODEL_TIMEOUT_S=900
export TAPFLEET_MODEL_EXTRA_BODY='{"tool_choice": "required", "temperature": 0, "max_tokens": 200}'
start_fleet "$tapfleet"

"$tapfleet" run -f - <<'TASK'
goal: Tap the button "7".
max_steps: 1
timeout_s: 1800
setup:
  - launch_app: calculator
teardown:
  - assert: { role: textbox, text: 7 }
TASK
