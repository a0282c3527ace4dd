metadata:
  goal_pattern: Select (?P<label>.+) and click Submit\.
  fixed_steps: true
steps:
  - tap: { text: "{{label}}", match: exact }
  - tap: { text: Submit, role: button }
