metadata:
  goal_pattern: Select (?P<label>.+) from the list and click Submit\.
steps:
  - tap: { role: combobox }
  - tap: { text: "{{label}}", match: exact }
  - tap: { text: Submit, role: button }
