from gaborscope_cli.main import main

main()
