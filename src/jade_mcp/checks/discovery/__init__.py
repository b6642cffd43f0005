"""Finding the projects in a repository, and the commands that build and test each."""
