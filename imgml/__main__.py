from imgml.cli import main

main()
