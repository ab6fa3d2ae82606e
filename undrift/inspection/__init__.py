"""What an operator looks at: the report of the estate, and the doctor of the deployment."""
