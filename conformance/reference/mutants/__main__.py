import sys

from conformance.reference.mutants import MUTANTS
from conformance.reference.variant import main

raise SystemExit(main("mutant", MUTANTS, sys.argv[1:]))
