"""What the command line needs besides its commands: declaring them, and printing."""
