"""How soon Slack is answered, and how soon the agent's reply is back in the thread."""

import json
import queue
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.bench import Figure, Times, timed
from tests.standins.slack import Slack

TARGET = "p99 50 ms"
# Slack sends an app at most 30,000 events an hour.
MOST_EVENTS_A_SECOND = 30_000 / 3600


def acknowledgements(slack, texts, per_second):
    """Events go out on schedule whether or not earlier ones were answered, while Willow works on those."""
    began = time.perf_counter() + 0.1

    def send(numbered):
        index, body = numbered
        time.sleep(max(began + index / per_second - time.perf_counter(), 0))
        start = time.perf_counter()
        assert slack.send(body).status_code == 200
        return time.perf_counter() - start

    bodies = [json.dumps(slack.callback(slack.write(text)[-1])) for text in texts]
    with ThreadPoolExecutor(16) as pool:
        return Times(pool.map(send, enumerate(bodies)))


def run(bench):
    with Slack() as slack, bench.serving(**slack.environment()) as willow:
        slack.connect(willow.dana)
        post, arrived = slack.api_chat_postMessage, queue.Queue()
        slack.api_chat_postMessage = lambda **arguments: (post(**arguments), arrived.put(arguments["text"]))[0]

        def ask():
            slack.say("@agent hello")
            while not arrived.get(timeout=60).endswith("END"):
                pass

        for size, answer in [("a line", "END"), ("40,000 characters", "- **a** point & more\n" * 1900 + "END")]:
            willow.harness.answer = lambda _, answer=answer: answer
            took = timed(ask, bench.repeats(100 if answer == "END" else 20))
            yield Figure(f"Slack mention to its answer of {size} in the thread", took.summary())

        willow.harness.answer = lambda _: "END"
        for what, text in [("a mention", "@agent hello"), ("a 40,000-character mention", "@agent " + "word " * 7990)]:
            count = bench.repeats(300)
            took = acknowledgements(slack, [text] * count, MOST_EVENTS_A_SECOND)
            yield Figure(f"Slack answered: {what}, at Slack's top rate", took.summary(), TARGET)
            for _ in range(count):
                arrived.get(timeout=60)

        took = acknowledgements(slack, ["Lunch?"] * bench.repeats(1000), 100)
        yield Figure("Slack answered: a post that is dropped, 100 a second", took.summary(), TARGET)
