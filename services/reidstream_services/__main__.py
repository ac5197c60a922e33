from reidstream_services.cli import main

main()
