metadata:
  goal_pattern: Focus into the (?P<place>\d)\w+ input textbox\.
  fixed_steps: true
steps:
  - tap: { id: "tt{{place}}" }
