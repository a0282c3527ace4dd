metadata:
  goal_pattern: Search for (?P<genre>\w+) movies directed by (?P<director>.+) from year (?P<year>\d+)\.
  fixed_steps: true
steps:
  - input_text: { text: "{{genre}}", target: { role: textbox, right_of: Genre } }
  - input_text: { text: "{{director}}", target: { role: textbox, right_of: Director } }
  - input_text: { text: "{{year}}", target: { role: textbox, right_of: Year } }
  - tap: Submit
