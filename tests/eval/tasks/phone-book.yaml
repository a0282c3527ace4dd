metadata:
  goal_pattern: 'Find (?P<name>.+) in the contact book and click on their (?P<detail>\w+)(?: number)?\.'
steps:
  - repeat:
      until: { text: "{{name}}", role: heading }
      steps:
        - tap: { text: ">", role: link }
  - tap: { role: link, within: { text: "{{detail}}", role: group } }
