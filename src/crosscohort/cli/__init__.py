"""The crosscohort command."""
