metadata:
  goal_pattern: Select (?:nothing|(?P<a>\w+)(?:, (?P<b>\w+))?(?:, (?P<c>\w+))?(?:, (?P<d>\w+))?(?:, (?P<e>\w+))?(?:, (?P<f>\w+))?) and click Submit\.
# The goal names up to six boxes. A variable that it leaves unset matches none.
variables: { a: (unset), b: (unset), c: (unset), d: (unset), e: (unset), f: (unset) }
steps:
  - tap: { text: "{{a}}", role: checkbox, match: exact, optional: true }
  - tap: { text: "{{b}}", role: checkbox, match: exact, optional: true }
  - tap: { text: "{{c}}", role: checkbox, match: exact, optional: true }
  - tap: { text: "{{d}}", role: checkbox, match: exact, optional: true }
  - tap: { text: "{{e}}", role: checkbox, match: exact, optional: true }
  - tap: { text: "{{f}}", role: checkbox, match: exact, optional: true }
  - tap: { text: Submit, role: button }
