"""One module for each application. `ground.model` says what it holds."""
