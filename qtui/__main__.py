from qtui.tui.cli import main

raise SystemExit(main())
