metadata:
  goal_pattern: Enter "(?P<text>.+)" into the text field and press Submit\.
  fixed_steps: true
steps:
  - input_text: { text: "{{text}}", target: { role: textbox } }
  - tap: { text: Submit, role: button }
