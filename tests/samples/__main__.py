"""Write sample logs to try the README with: python -m tests.samples FOLDER"""

import sys
from pathlib import Path

from . import write_last_night

write_last_night(Path(sys.argv[1]))
