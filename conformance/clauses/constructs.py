"""What the manual promises of the constructs that steer a flow or a model."""
