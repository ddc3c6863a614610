"""What the workflow's jobs call. Internal, and needs the `pipeline` extra."""

import atexit
import gc

# Most jobs spend most of their time on imports, whose objects all stay alive. The garbage collector would
# search them many times, and once more at exit.
gc.set_threshold(50_000)
atexit.register(gc.freeze)
