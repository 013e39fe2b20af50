from willow.cli import main

main()
