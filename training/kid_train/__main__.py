"""`python -m kid_train` is `kid-train`."""

from .cli import main

raise SystemExit(main())
