metadata:
  goal_pattern: Select (?P<label>.+) and click Submit\.
steps:
  - tap: { text: "{{label}}", match: exact }
  - tap: { text: Submit, role: button }
