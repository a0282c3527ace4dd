metadata:
  goal_pattern: Expand the pie menu below and click on the item labeled "(?P<label>.)"\.
  fixed_steps: true
steps:
  - tap: { text: "+", match: exact }
  - tap: { text: "{{label}}", match: exact, within: { id: area } }
