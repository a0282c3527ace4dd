metadata:
  goal_pattern: Click on the link "(?P<label>.+)"\.
  fixed_steps: true
steps:
  - tap: { text: "{{label}}", match: exact }
