metadata:
  goal_pattern: Find the email by (?P<sender>.+) and click the trash icon to delete it\.
  fixed_steps: true
steps:
  - scroll_to: { target: { text: "{{sender}}", within: { id: main } }, within: { id: main }, amount: 1 }
  - tap: { text: "{{sender}}", within: { id: main } }
  # The trash can is the second of two icons without names.
  - tap: { role: image, right_of: { role: image, right_of: { id: close-email } } }
