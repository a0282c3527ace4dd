metadata:
  goal_pattern: Scroll the textarea to the (?:top|bottom) of the text hit submit\.
steps:
  # The goal is on the screen, so it can decide whether the scroll down follows.
  - scroll: { direction: up, amount: 20, within: { role: textbox } }
  - repeat:
      max: 1
      until: { text: to the top of, match: contains }
      optional: true
      steps:
        - scroll: { direction: down, amount: 20, within: { role: textbox } }
  - tap: { text: Submit, role: button }
