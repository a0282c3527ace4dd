metadata:
  goal_pattern: Click button ONE, then click button TWO\.
steps:
  - tap: { text: ONE, role: button }
  - tap: { text: TWO, role: button }
