# Computes 7 x 6 by the names of the calculator's keys, and reads the answer from its display.
#   tapfleet run -f examples/calculator.yaml
name: Seven times six
labels: { platform: linux }

setup:
  - launch_app: calculator

steps:
  - tap: 7
  - tap: "*"
  - tap: 6
  - tap: "="
  - assert: { role: textbox, text: 42 }
  - read: { role: textbox, into: answer }

teardown:
  - terminate_app: calculator
