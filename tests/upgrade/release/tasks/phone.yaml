# Turns the dark theme on and reads the build number. The same steps run on Android and on an iPhone.
#   tapfleet dev --sim android --sim ios
#   tapfleet run -f examples/phone.yaml --device sim-android-1
name: Dark theme
labels: { simulated: true }

setup:
  - launch_app: settings

steps:
  - tap: Display
  - tap: { text: Dark theme, checked: false }
    optional: true
  - assert: { text: Dark theme, checked: true }
  - press_key: back
  - scroll_to: About phone
  - tap: About phone
  - read: { text: Build, into: build }

teardown:
  - terminate_app: settings
