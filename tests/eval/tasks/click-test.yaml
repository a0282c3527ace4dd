metadata:
  goal_pattern: Click the button\.
  fixed_steps: true
steps:
  - tap: { role: button, within: { id: area } }
