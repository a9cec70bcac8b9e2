"""Write the generated pages: python -m tests.docs.reference"""

from . import PAGES

for path, page in PAGES.items():
    path.write_text(page())
