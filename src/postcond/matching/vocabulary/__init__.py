"""Every word list, a file to a topic. The files hold data only, and import nothing from the rest of postcond.

The lists are short, and most of the world does not write English. So finding a word may be evidence, and not finding
one never is. The line under each list says what a match may be used to conclude, and what it may not.

Field names of other tools' formats are not word lists: they stay with the code that reads the format.
"""
