from postcond.cli import main

main()
