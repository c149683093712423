import base64
import json
import sys

import numpy as np
from kafka import KafkaConsumer

for message in KafkaConsumer("situ.features", bootstrap_servers=sys.argv[1], auto_offset_reset="earliest"):
    event = json.loads(message.value)
    vectors = np.frombuffer(base64.b64decode(event["vectors"]), "<f2").reshape(-1, event["dim"])
    for (start, end), vector in zip(event["spans"], vectors, strict=True):
        print(event["source"], event["model"], start, end, vector[:3].tolist(), flush=True)
