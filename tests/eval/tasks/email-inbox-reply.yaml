metadata:
  goal_pattern: Find the email by (?P<sender>.+) and reply to them with the text "(?P<text>.+)"\.
  fixed_steps: true
steps:
  - scroll_to: { target: { text: "{{sender}}", within: { id: main } }, within: { id: main }, amount: 1 }
  - tap: { text: "{{sender}}", within: { id: main } }
  - scroll_to: { target: Reply, within: { id: email }, amount: 1 }
  - tap: Reply
  - set: { id: reply-text, value: "{{text}}" }
  - tap: { id: send-reply }
