"""A team's past, made up from a seed: tickets that went through the rules, copied over weeks."""

import json
import random
import re
from datetime import datetime, timedelta

from boardbot.store import tables
from boardbot.tickets import events as e
from boardbot.tickets.model.agent import Spend
from boardbot.tickets.model.checkpoints import Cause
from boardbot.tickets.model.code import Check, Checks
from boardbot.tickets.model.values import Work
from tests.tickets.driver import TicketDriver

WORKERS = [("claude", "opus"), ("claude", "sonnet"), ("codex", "gpt-5"), ("command", None)]
CAUSES = [Cause.TIMED_OUT] * 3 + [Cause.STALLED] * 2 + [Cause.CANNOT_START]
_TIME = re.compile(r'"(\d{4}-\d\d-\d\dT[\d:.]+Z)"')
_BATCH = 2000


def checks(driver, state):
    found = Checks(commit=driver.ticket.code.work.commit, results=(Check(name="ci", state=state),))
    return driver.send(e.ChecksReported, checks=found)


def one_ticket(dice):
    agent, model = dice.choice(WORKERS)
    driver = TicketDriver(model=model)

    def turn(**details):
        driver.wait(minutes=dice.uniform(0, 20)).claim(agent=agent).wait(
            minutes=dice.uniform(5, 40)
        )
        driver.end(spend=Spend(usd=dice.uniform(0.1, 0.9) if model else 0), **details)

    def work(state="passed"):
        turn(work=Work(commit=f"{dice.getrandbits(160):040x}"))
        checks(checks(driver.push(), "pending").wait(minutes=dice.uniform(5, 30)), state)

    if dice.random() < 0.15:
        turn(failure=dice.choice(CAUSES))
        driver.wait(hours=1).say("/approve")
    if dice.random() < 0.2:
        work("failed")
    work()
    for _ in range(dice.choice([0, 0, 0, 0, 1, 1, 2])):
        driver.wait(hours=dice.expovariate(1)).say("/request-changes Round it.")
        work()
    driver.wait(hours=dice.expovariate(0.5))
    if (luck := dice.random()) < 0.08:
        return driver.say("/reject")
    return driver.close(completed=False) if luck < 0.2 else driver.say("/merge").pull("merged")


def store_past(engine, repository_ids, count, now, weeks, kinds=100):
    """Store tickets as a release before the statistics would have: none is counted yet."""
    dice = random.Random(17)
    originals = [(each.ticket.to_stored(), each.now) for each in map(one_ticket, [dice] * kinds)]
    for start in range(0, count, _BATCH):
        rows = []
        for number in range(start, min(start + _BATCH, count)):
            ended = now - timedelta(weeks=weeks * dice.random())
            original, repository_id = dice.choice(originals), dice.choice(repository_ids)
            rows.append(_row(*original, repository_id, 1000 + number, ended))
        with engine.begin() as connection:
            connection.execute(tables.tickets.insert(), rows)


def _row(stored, was, repository_id, number, ended):
    def shift(time):
        return f'"{(datetime.fromisoformat(time[1]) + (ended - was)).isoformat()}"'

    data = json.loads(_TIME.sub(shift, stored))
    data["issue"] |= {"repository_id": repository_id, "number": number}
    return {
        "id": f"{repository_id}-{number}",
        "repository_id": repository_id,
        "number": number,
        "node_id": f"past-{number}",
        "stage": data["stage"],
        "running": False,
        "blocked": False,
        "over": True,
        "updated_at": ended,
        "data": json.dumps(data),
    }
