"""The cost of one event on a ticket with 500 reworks behind it, against 50.

An event is a comment: the ticket is read, decided on and stored, and its comments are rendered.
Each rework has 3 kB of summary and feedback. The cost is CPU time, the best of 5 rounds of 20.
"""

import contextlib
import time

from benchmarks.figure import Figure
from boardbot.messages.ticket_comments import managed_comments
from boardbot.store import history, tickets
from boardbot.store.database import Database
from boardbot.tickets.events import Remarked
from boardbot.tickets.model.values import Work
from tests.checkpoints.samples import SITE
from tests.tickets.driver import APPROVER, TicketDriver

FEW, MANY, EVENTS = 50, 500, 20
WORDS = "The total is rounded to cents, and a test covers it. " * 30


def cost(database, driver):
    """Milliseconds for one event, and the stored row's size in kB."""

    def store(tx):
        tickets.save(tx, driver.ticket, driver.policy, driver.now)

    def event(tx):
        driver.ticket = tickets.get(tx, driver.ticket.id)
        driver.send(Remarked, by=APPROVER, body=WORDS)
        store(tx)
        managed_comments(driver.ticket, driver.policy, SITE)
        driver.ticket = reworked  # so that every event meets the same ticket
        store(tx)

    reworked = driver.ticket
    database.write_now(store)
    rounds = []
    for _ in range(5):
        began = time.process_time()
        for _ in range(EVENTS):
            database.write_now(event)
        rounds.append(1000 * (time.process_time() - began) / EVENTS)
    return min(rounds), len(reworked.to_stored()) / 1000


async def measure(folder):
    driver, found = TicketDriver(limits={"runs": 1000}).finish(), []
    with contextlib.closing(Database(f"sqlite:///{folder}/boardbot.db")) as database:
        database.migrate()
        for count in range(1, MANY + 1):
            driver.wait(hours=1).say(f"/request-changes {WORDS}")  # sooner would look like a bot
            driver.end(summary=WORDS, work=Work(commit=f"{count:040}")).push()
            driver.ticket = database.write_now(lambda tx: history.archive(tx, driver.ticket))
            if count in (FEW, MANY):
                found.append(cost(database, driver))
    (few, small), (many, large) = found
    return Figure(
        "Cost of one event on a ticket with 500 reworks, against 50",
        f"{many / few:.2f} times: {many:.0f} ms of CPU against {few:.0f}, "
        f"and a row of {large:.0f} kB against {small:.0f}",
        "at most 1.2 times",
        many / few <= 1.2,
    )
