from interlock import Guard, Refused

guard = Guard("rules.yaml")

# EXAMPLE

assert text == "notes\n"
try:
    ann.run("read_file", {"path": ".env"}, print)
except Refused as refusal:
    print(refusal.rule)
