metadata:
  goal_pattern: Enter the password "(?P<password>.+)" into both text fields and press submit\.
  fixed_steps: true
steps:
  - input_text: { text: "{{password}}", target: { role: textbox, index: 0 } }
  - input_text: { text: "{{password}}", target: { role: textbox, index: 1 } }
  - tap: { text: Submit, role: button }
