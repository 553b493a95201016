import sys

from conformance.reference.variant import main
from conformance.reference.variations import VARIATIONS

raise SystemExit(main("variation", VARIATIONS, sys.argv[1:]))
