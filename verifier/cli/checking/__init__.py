"""What `verifier check` judges with no host: one transcript, or branches."""
