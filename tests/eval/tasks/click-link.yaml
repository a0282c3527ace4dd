metadata:
  goal_pattern: Click on the link "(?P<label>.+)"\.
steps:
  - tap: { text: "{{label}}", match: exact }
