"""A folder for each operator: docs/adding-an-operator.md says what each file holds."""
