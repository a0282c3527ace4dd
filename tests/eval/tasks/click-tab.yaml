metadata:
  goal_pattern: 'Click on (?P<label>Tab #\d)\.'
steps:
  - tap: { text: "{{label}}", match: exact }
