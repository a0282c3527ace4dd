metadata:
  goal_pattern: Click on the "(?P<label>.+)" button\.
steps:
  - tap: { text: "{{label}}", role: button }
