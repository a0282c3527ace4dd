metadata:
  goal_pattern: Enter the username "(?P<user>.+)" and the password "(?P<password>.+)" into the text fields and press login\.
steps:
  # Either field may bring up the pop-up when it first gets the focus.
  - tap: { id: username }
  - if: { text: Cancel, role: button }
    then: [tap: Cancel]
  - tap: { id: password }
  - if: { text: Cancel, role: button }
    then: [tap: Cancel]
  - set: { id: username, value: "{{user}}" }
  - set: { id: password, value: "{{password}}" }
  - tap: { text: OK, role: button }
