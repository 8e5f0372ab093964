"""Run a command and write down what it used: meter.py FILE COMMAND...

A child's peak memory starts at its parent's, so the parent has to be this small process.
"""

import os
import sys
import time

began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
figures = (time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024e-6)
os.write(os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_TRUNC), b"%f %f %f" % figures)
sys.exit(os.waitstatus_to_exitcode(status))
