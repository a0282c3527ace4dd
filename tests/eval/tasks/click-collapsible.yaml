metadata:
  goal_pattern: Expand the section below and click submit\.
  fixed_steps: true
steps:
  - tap: { text: "Section #", match: contains }
  - tap: { text: Submit, role: button }
