metadata:
  goal_pattern: Enter (?P<month>\d+)/(?P<day>\d+)/(?P<year>\d+) as the date and hit submit\.
steps:
  - tap: { text: Month, match: contains }
  - input_text: "{{month}}{{day}}{{year}}"
  - tap: { text: Submit, role: button }
