metadata:
  goal_pattern: Click on the "(?P<label>.+)" button\.
  fixed_steps: true
steps:
  - tap: { text: "{{label}}", role: button }
