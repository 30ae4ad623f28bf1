"""What a function should compute: the named specs, a user's `Spec`, and conditions on inputs."""
