# Writes a note and saves it, replacing nothing: the file must not exist yet.
#   tapfleet run -f examples/editor.yaml --var path=/tmp/note.txt
name: Save a note
labels: { platform: linux }
variables:
  note: Grüße 你好 🙂

setup:
  - launch_app: editor

steps:
  - input_text: { text: "{{note}}", role: textbox, clear: true }
  - press_key: ctrl+s
  - wait_for: { role: dialog }
  - input_text: { text: "{{path}}", clear: true }
  - tap: { text: Save, role: button }
  - wait_for: { role: dialog, visible: false }

teardown:
  - terminate_app: editor
