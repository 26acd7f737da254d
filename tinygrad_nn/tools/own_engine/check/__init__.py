"""Check someone else's Value class, by running small programs on it and on ours.

check_engine.py  check_engine()
op_forms.py      the ops to look for, and how a program writes each
required_ops.py  the ops that a homework asked for
snippets.py      runs a few lines on one class
op_survey.py     which ops a class has, and which of them are built on others
in_place.py      its operators such as +=, and the lines that try them
examination.py   which lines to run, and what each difference means
blame.py         tells one op's mistake from one in code that the ops share
excuses.py       errors that are no mistake, such as a package that is missing here
findings.py      each mistake in a learner's words, and the report
engine_file.py   takes the engine out of a script or a notebook
submission.py    checks such a file in a process of its own
"""
