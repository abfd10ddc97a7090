from interlock import Refused

# EXAMPLE

assert read_file("notes.txt") == "notes\n"
try:
    read_file(".env")
except Refused as refusal:
    print(refusal.rule)
