"""What the AWS fakes share: the front door, XML and errors."""
