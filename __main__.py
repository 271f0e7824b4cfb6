from airrhouse.cli import main

main()
