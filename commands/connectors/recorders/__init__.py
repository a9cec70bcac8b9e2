"""Recording the tool calls that an agent makes. Arguments and results stay out of records."""
