from conformance.reference.cli import main

raise SystemExit(main())
