"""Making a rule, and the evidence that it meets a specification."""
