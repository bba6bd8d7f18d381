- id: contrast
  name: text in images has enough contrast
  description: Measures the WCAG contrast of the text in each staged image.
  entry: imgml predict --model contrast --fail-on fail
  language: python
  types: [image]
  require_serial: true # One process already uses every core.
