"""What every answer starts from: rules, policies, builds, documents and corrections."""
