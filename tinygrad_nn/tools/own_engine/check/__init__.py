"""Check someone else's Value class, by running small programs on it and on ours.

check_engine.py     check_engine(), and the place to start reading
examination.py      runs each check in its turn
findings.py         each mistake in a learner's words, and the report

What to try:
op_forms.py         the ops to look for, and how a program writes each
op_survey.py        which ops a class has, and which of them are built on others
required_ops.py     the ops that a homework asked for, and misspelt ones
snippets.py         runs a few lines on one class

The checks:
engine_evidence.py  what they have found so far
value_checks.py     each op's number
gradient_checks.py  what each op passes back
pass_checks.py      how the pass starts, and how it walks a graph
in_place.py         operators such as +=
blame.py            tells one op's mistake from one in code that the ops share
excuses.py          errors that are no mistake, such as a package that is missing here
verdict.py          sums up the evidence in a report

For an engine in a file:
submission.py       checks it in a process of its own
top_level.py        splits the file into its top-level statements
engine_file.py      picks out those that make up the engine
loading.py          runs them
"""
