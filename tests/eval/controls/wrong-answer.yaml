metadata:
  goal_pattern: Enter "(?P<text>.+)" into the text field and press Submit\.
steps:
  - input_text: { text: "not {{text}}", target: { role: textbox } }
  - tap: { text: Submit, role: button }
