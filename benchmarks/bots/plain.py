import json
import random
import sys

for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "start":
        random.seed(message["seed"])
        print(json.dumps({"ready": True}), flush=True)
    elif message["type"] == "turn":
        print(json.dumps({"action": random.choice(message["legal"])}), flush=True)
