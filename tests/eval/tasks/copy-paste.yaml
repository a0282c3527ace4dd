metadata:
  goal_pattern: Copy the text in the textarea below, paste it into the textbox and press Submit\.
  fixed_steps: true
steps:
  # The two fields have no labels, and come in either order.
  - tap: { id: to-copy }
  - press_key: ctrl+a
  - press_key: ctrl+c
  - tap: { id: answer-input }
  - press_key: ctrl+v
  - tap: { text: Submit, role: button }
