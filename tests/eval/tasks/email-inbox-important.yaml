metadata:
  goal_pattern: Find the email by (?P<sender>.+) and click the star icon to mark it as important\.
  fixed_steps: true
steps:
  - scroll_to: { target: { text: "{{sender}}", within: { id: main } }, within: { id: main }, amount: 1 }
  - tap: { text: "{{sender}}", within: { id: main } }
  # The star is the first of two icons without names.
  - tap: { role: image, right_of: { id: close-email } }
