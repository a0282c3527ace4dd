metadata:
  goal_pattern: Close the dialog box by clicking the "x"\.
  fixed_steps: true
steps:
  - tap: { text: Close, role: button }
