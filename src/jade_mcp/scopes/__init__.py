"""The wiring: what lives as long as the process, a connection or a worktree, and what each is handed."""
