"""Reading what commands leave behind: report files, summaries in a log, compiler messages and stack traces."""
