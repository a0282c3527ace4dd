metadata:
  goal_pattern: Focus into the textbox\.
  fixed_steps: true
steps:
  - tap: { role: textbox }
