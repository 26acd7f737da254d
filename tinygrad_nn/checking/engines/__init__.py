"""Check someone else's Value class, by running small programs on it and on ours.

forms.py        the ops to look for, and how a program writes each
snippets.py     run a few lines on one class
survey.py       which ops a class has, and which of them are built on others
examination.py  which lines to run, and what each difference means
findings.py     each mistake in a learner's words, and the report
"""
