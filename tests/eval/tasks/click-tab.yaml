metadata:
  goal_pattern: 'Click on (?P<label>Tab #\d)\.'
  fixed_steps: true
steps:
  - tap: { text: "{{label}}", match: exact }
