from idseval.cli import main

main()
