"""The CDK app and its constructs."""
