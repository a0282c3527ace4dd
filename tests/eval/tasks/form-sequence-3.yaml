metadata:
  goal_pattern: Choose (?P<option>.+) from the dropdown, then click the button labeled "(?P<label>.+)"\.
  fixed_steps: true
steps:
  - tap: ▾
  - scroll_to:
      target: { text: "{{option}}", role: listitem }
      within: { role: list }
      amount: 1
  - tap: { text: "{{option}}", role: listitem }
  - tap: { text: "{{label}}", role: button }
