metadata:
  goal_pattern: Expand the pie menu below and click on the item labeled "(?P<label>.)"\.
  fixed_steps: true
steps:
  - tap: { text: "+", match: exact }
  # On a busy machine the slices may still be spreading, so the pointer goes there first.
  - move: { text: "{{label}}", match: exact, within: { id: area } }
  - tap: { text: "{{label}}", match: exact, within: { id: area } }
