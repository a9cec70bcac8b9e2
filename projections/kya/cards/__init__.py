"""KYA's score card, byte for byte."""
