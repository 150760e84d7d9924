"""Firefox, through WebDriver BiDi. Its commands and events are put in the DevTools protocol's terms, so that everything
above a session is written once.
"""
