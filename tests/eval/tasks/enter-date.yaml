metadata:
  goal_pattern: Enter (?P<month>\d+)/(?P<day>\d+)/(?P<year>\d+) as the date and hit submit\.
  fixed_steps: true
steps:
  - set: { id: tt, value: "{{year}}-{{month}}-{{day}}" }
  - tap: { text: Submit, role: button }
