metadata:
  goal_pattern: Enter "(?P<text>.+)" into the text field and press Submit\.
# The page must still take input after a wrong answer, and must not reward the right one.
steps:
  - tap: { text: Submit, role: button }
  - input_text: { text: "{{text}}", target: { role: textbox } }
  - tap: { text: Submit, role: button }
