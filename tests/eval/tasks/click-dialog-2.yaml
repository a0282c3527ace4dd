metadata:
  goal_pattern: Click the button in the dialog box labeled "(?:x|(?P<label>.+))"\.
# The button that is drawn as "x" is named Close.
variables: { label: Close }
steps:
  - tap: { text: "{{label}}", role: button }
