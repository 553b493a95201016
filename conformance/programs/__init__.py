"""Any program as cases: cut off from the user's services, and given arguments and tables.

paths, options               the files that the user names, and what is asked beside them
intake, selection            taking or refusing each file, and what comes of that
modules, places              a program linked with its imports, and the way back to the line that the user wrote
guard/                       rewrites a program so that all it can reach is ours
compiler, outline            the runtime's own word that it compiles, and that the guard missed nothing
refusal, slips               why a program is not run, and what a case says that cannot be meant
world/                       the arguments and tables that a flow needs
cases/                       a case for each flow of a plain program, or a case file made safe
scenarios/                   what its author says that a program should do
results/                     what the runs amount to, and what they leave open
job, snapshotting, reducing  the work of `check`, `snapshot` and `reduce`
benches, pytest_items        running a few cases with no log, for a command or for pytest
"""
