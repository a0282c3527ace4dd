metadata:
  goal_pattern: Drag the smaller box so that it is completely inside the larger box\.
  fixed_steps: true
steps:
  # The boxes, and not the letters in their corners.
  - drag: { from: { text: s, role: group, match: exact }, to: { text: L, role: group, match: exact } }
  - tap: { text: Submit, role: button }
