"""One module a subcommand. Heavy imports go inside the function, so that `--help` stays instant."""
