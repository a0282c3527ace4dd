metadata:
  goal_pattern: Enter the username "(?P<user>.+)" and the password "(?P<password>.+)" into the text fields and press login\.
  fixed_steps: true
steps:
  - input_text: { text: "{{user}}", target: { role: textbox, index: 0 } }
  - input_text: { text: "{{password}}", target: { role: textbox, index: 1 } }
  - tap: { text: Login, role: button }
