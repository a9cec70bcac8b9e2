"""Tool calls in OpenTelemetry traces."""
