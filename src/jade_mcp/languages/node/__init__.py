"""What JavaScript and TypeScript share: servers, packages, test runners and the debugger."""
