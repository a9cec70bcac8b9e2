"""The independent verifier: one HTML file that shares no code with the rest."""

from importlib.resources import files


def verifier_page() -> bytes:
    return files(__name__).joinpath("verify.html").read_bytes()
