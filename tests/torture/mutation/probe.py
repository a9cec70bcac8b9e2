"""Called by probed source, which holds every mutant at once. At most one is switched on."""

import os

SWITCH = "KYA_MUTANT"
active = int(os.environ.get(SWITCH, -1))
differing = set()


def switch_on(number):
    global active
    active, os.environ[SWITCH] = number, str(number)


def answer(number, original, mutated):
    """With no mutant on, note each that would have answered otherwise."""
    if active >= 0:
        return mutated() if number == active else original
    try:
        other = mutated()
        # In `found and found.name`, it is the value that counts.
        if bool(original) != bool(other) or (other is True and original is not True):
            differing.add(number)
    except Exception:
        differing.add(number)
    return original
