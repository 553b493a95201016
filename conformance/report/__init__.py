"""The run log, and all that is derived from it.

log, folder, seals, resuming, merging, upgrades    writing and reading a run
summary, certificate, verification                 what it amounts to
capabilities, manual_pages                         which constructs and which pages of the manual it covers
baseline, baseline_update, ledger                  what was known before it
fixlist/                                           its causes, each with all that it takes to see it
diff/                                              what changed between two runs
divergence                                         where in a program a fault first shows
terminal, formats/, ledger_views                   how people and CI systems read it
text, markup                                       keeping foreign text inert
"""
