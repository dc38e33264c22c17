"""The pages on which a visitor plays a game or writes a bot, with Python running in the browser.

`worker`, `bot` and `steps` run in the browser, and the other modules publish them. Those three import
only the standard library and the files that `sources` lists. See docs/browser.md.
"""
