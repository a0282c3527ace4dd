metadata:
  goal_pattern: Highlight the text in the paragraph below and click submit\.
  fixed_steps: true
steps:
  - double_tap: { id: randomText, times: 3 }
  - tap: { text: Submit, role: button }
