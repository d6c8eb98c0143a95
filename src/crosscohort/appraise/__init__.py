"""What counts as a finding, and how far each study can be trusted."""
