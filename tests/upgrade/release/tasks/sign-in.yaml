name: Sign in
labels: { simulated: true }
secrets: [shop_password]
policy: { permissions: allow }

setup:
  - launch_app: shop

steps:
  - input_text: { target: Email, text: ann@example.com }
  - input_text: { target: Password, text: "{{secret.shop_password}}" }
  - tap: Sign in
  - read: { text: "Hello, ann@example.com", into: greeting }

teardown:
  - terminate_app: shop
