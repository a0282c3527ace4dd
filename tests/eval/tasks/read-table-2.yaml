metadata:
  goal_pattern: Enter the value that corresponds with each label into the form and submit when done\.
  fixed_steps: true
steps:
  - read: { id: ll1, into: first_key }
  - read: { role: cell, right_of: { text: "{{output.first_key}}", role: cell }, into: first }
  - read: { id: ll2, into: second_key }
  - read: { role: cell, right_of: { text: "{{output.second_key}}", role: cell }, into: second }
  - set: { id: tt1, value: "{{output.first}}" }
  - set: { id: tt2, value: "{{output.second}}" }
  - tap: { text: Submit, role: button }
