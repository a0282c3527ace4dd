metadata:
  goal_pattern: Choose (?P<option>.+) from the dropdown, then click the button labeled "(?P<label>.+)"\.
  fixed_steps: true
steps:
  - tap: ▾
  # In the list's frame, since the middle of the list itself is out of view.
  - scroll_to:
      target: { text: "{{option}}", role: listitem }
      within: { role: group, contains: { role: list } }
      amount: 1
  # Near its top, since the list's edge may hide its middle.
  - tap: { text: "{{option}}", role: listitem, point: "50%, 15%" }
  - tap: { text: "{{label}}", role: button }
