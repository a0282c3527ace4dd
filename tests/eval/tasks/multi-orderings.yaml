metadata:
  goal_pattern: Search for (?P<genre>\w+) movies directed by (?P<director>.+) from year (?P<year>\d+)\.
  fixed_steps: true
steps:
  - set: { target: Genre, value: "{{genre}}" }
  - set: { target: Director, value: "{{director}}" }
  - set: { target: Year, value: "{{year}}" }
  - tap: Submit
