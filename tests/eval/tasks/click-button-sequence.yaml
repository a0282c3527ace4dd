metadata:
  goal_pattern: Click button ONE, then click button TWO\.
  fixed_steps: true
steps:
  - tap: { text: ONE, role: button }
  - tap: { text: TWO, role: button }
