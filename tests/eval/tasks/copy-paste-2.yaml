metadata:
  goal_pattern: Copy the text from the (?P<place>\d)\w+ text area below and paste it into the text input, then press Submit\.
  fixed_steps: true
steps:
  - tap: { id: "text-{{place}}" }
  - press_key: ctrl+a
  - press_key: ctrl+c
  - tap: { id: answer-input }
  - press_key: ctrl+v
  - tap: { text: Submit, role: button }
