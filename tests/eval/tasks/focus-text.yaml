metadata:
  goal_pattern: Focus into the textbox\.
steps:
  - tap: { role: textbox }
