# Your own table: set data.path and data.target in params.yaml.
source:
  about: ""
