# Settings for openapi-python-client.
literal_enums: true

# It knows only JSON, text and plain bytes, and would leave other replies out.
content_type_overrides:
  application/jsonl: text/plain
  application/openmetrics-text: text/plain
  application/xml: text/plain
  application/yaml: text/plain
  image/jpeg: application/octet-stream
  image/png: application/octet-stream
