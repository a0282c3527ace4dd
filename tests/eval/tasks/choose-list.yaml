metadata:
  goal_pattern: Select (?P<label>.+) from the list and click Submit\.
  fixed_steps: true
steps:
  - tap: { role: combobox }
  - tap: { text: "{{label}}", match: exact }
  - tap: { text: Submit, role: button }
