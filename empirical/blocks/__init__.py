"""Many documents at a time, from their readers' events to the steps that a fitted model takes.

`gathering` makes blocks of events, `shaping` turns those into steps as a layout says, and the
steps are then counted, weighed or scanned in native code. Python objects are made only for what
is reported.
"""
