metadata:
  goal_pattern: (?:Click the cancel button\.|Scroll to the bottom of the textarea, enter the name "(?P<name>.+)" then press "(?P<label>\w+)")
variables: { name: (unset), label: Cancel }
steps:
  - if: { value: "{{name}}", not_equals: (unset) }
    then:
      - scroll: { amount: 20, within: { id: text-area } }
      - set: { id: name, value: "{{name}}" }
  - tap: { text: "{{label}}", role: button }
