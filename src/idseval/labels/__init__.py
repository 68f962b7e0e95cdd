"""What labels mean. One set of rules, in `resolve`, serves every entry point."""
