metadata:
  goal_pattern: 'Enter an item that starts with "(?P<start>[^"]+)"(?: and ends with "(?P<end>[^"]+)")?\.'
variables: { end: "" }
steps:
  - input_text: { text: "{{start}}", target: { role: textbox } }
  - tap: { text: "^{{start}}.*{{end}}$", match: regex, below: { role: textbox } }
  - tap: { text: Submit, role: button }
