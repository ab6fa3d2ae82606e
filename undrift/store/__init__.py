"""The DynamoDB table: its layout, and each kind of item in it."""
