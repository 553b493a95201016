"""Any program as cases: cut off from the user's services, and given arguments and tables.

paths, selection    the files that the user names, each taken or refused
guard/              rewrites a program so that all it can reach is ours
compiler, outline   the runtime's own word that it compiles, and that the guard missed nothing
world/              the arguments and tables that a flow needs
cases/              a case for each flow of a plain program, or a case file made safe
results/            what the runs amount to, and what they leave open
"""
