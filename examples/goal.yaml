# A goal that a model works out once. From then on it is replayed with no model, whatever the text.
#   ANTHROPIC_API_KEY=... tapfleet dev --sim android
#   tapfleet run -f examples/goal.yaml
#   tapfleet run -f examples/goal.yaml --var text=eggs
goal: Add a note that says {{text}}
variables: { text: milk }
labels: { simulated: true }
replay: auto

setup:
  - terminate_app: notes
  - launch_app: notes
