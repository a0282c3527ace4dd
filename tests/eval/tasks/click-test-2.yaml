metadata:
  goal_pattern: Click button (?P<label>\w+)\.
  fixed_steps: true
steps:
  - tap: { text: "{{label}}", role: button }
