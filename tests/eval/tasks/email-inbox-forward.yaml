metadata:
  goal_pattern: Find the email by (?P<sender>.+) and forward that email to (?P<recipient>.+)\.
  fixed_steps: true
steps:
  - scroll_to: { target: { text: "{{sender}}", within: { id: main } }, within: { id: main }, amount: 1 }
  - tap: { text: "{{sender}}", within: { id: main } }
  - scroll_to: { target: Forward, within: { id: email }, amount: 1 }
  - tap: Forward
  - set: { target: "to:", value: "{{recipient}}" }
  - tap: { id: send-forward }
