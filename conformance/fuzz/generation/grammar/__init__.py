"""Programs from the whole grammar, which the laws alone judge.

composer, kinds                     a program while it is drawn, and what can be put into it
calls, cognition, analysis, blocks  how each kind of node is made
conditions                          what a node can meet: failures, awkward text, personas
outlines                            from a choice of kinds to an example
pairs                               choosing so that every two kinds come together
pool, splicer, splices, tweaks      examples from existing programs, changed in a few places
stand_ins                           the reducer's moves for all of these
"""
