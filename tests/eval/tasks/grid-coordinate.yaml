metadata:
  goal_pattern: Click on the grid coordinate (?P<point>.+)\.
  fixed_steps: true
steps:
  - tap: { id: "{{point}}", match: exact }
