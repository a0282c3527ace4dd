metadata:
  goal_pattern: Check the (?P<radio>\d)\w+ radio button and enter the number "(?P<number>.+)" into the (?P<field>\d)\w+ textbox\.
steps:
  # The radio buttons have no names, and an index cannot be a variable.
  - if: { value: "{{radio}}", equals: 1 }
    then: [tap: { role: radio, index: 0 }]
  - if: { value: "{{radio}}", equals: 2 }
    then: [tap: { role: radio, index: 1 }]
  - if: { value: "{{radio}}", equals: 3 }
    then: [tap: { role: radio, index: 2 }]
  - set: { id: "input-{{field}}", value: "{{number}}" }
  - tap: { text: Submit, role: button }
