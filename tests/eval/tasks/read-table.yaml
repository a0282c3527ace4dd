metadata:
  goal_pattern: Enter the value of (?P<key>.+) into the text field and press Submit\.
  fixed_steps: true
steps:
  - read: { role: text, right_of: { text: "{{key}}", within: { role: table } }, into: value }
  - input_text: { text: "{{output.value}}", target: { role: textbox } }
  - tap: { text: Submit, role: button }
