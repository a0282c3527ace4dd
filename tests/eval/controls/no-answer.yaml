metadata:
  goal_pattern: .+
steps:
  - done: true
