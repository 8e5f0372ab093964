from agent_cli.cli.main import main

main()
