"""Many tickets quickly: copies of one that the service really took through its story."""

import json
from datetime import timedelta

from boardbot.store import tables
from boardbot.tickets.model.ticket import make_ticket_id

AGE = timedelta(days=30)
_BATCH = 2000


def copy_ticket(rig, original, count):
    """Each copy has its own database rows and old issue, and if that is open, a card.

    A board holds only 50,000 cards, so closed tickets' are taken to have been cleared away.
    """
    numbers = rig.github.seed_issues(
        count,
        state=original.model.state,
        labels=sorted(original.labels),
        board=1 if original.state == "open" else None,
        column=original.column,
        age=AGE,
    )
    key = make_ticket_id(rig.repo.id, original.number)
    (ticket,) = rig.rows(tables.tickets, tables.tickets.c.id == key)
    (shown,) = rig.rows(tables.records, tables.records.c.key == f"shown:{key}")
    logs = {t: rig.rows(t, t.c.ticket_id == key) for t in (tables.inbox, tables.transcripts)}
    for start in range(0, count, _BATCH):
        issues = [rig.repo.issues[number] for number in numbers[start : start + _BATCH]]
        with rig.engine.begin() as connection:
            connection.execute(tables.tickets.insert(), [_ticket(ticket, i) for i in issues])
            connection.execute(tables.records.insert(), [_shown(shown, i) for i in issues])
            for table, rows in logs.items():
                if lines := [_line(row, issue) for row in rows for issue in issues]:
                    connection.execute(table.insert(), lines)


def _key(issue):
    return make_ticket_id(issue.repo.id, issue.number)


def _ticket(row, issue):
    data = json.loads(row.data)
    data["issue"] |= {"number": issue.number, "id": issue.id, "node_id": issue.node_id}
    return row._asdict() | {
        "id": _key(issue),
        "number": issue.number,
        "node_id": issue.node_id,
        "pull_id": row.pull_id and f"{_key(issue)}-pull",
        "updated_at": row.updated_at - AGE,
        "counted_as_of": row.updated_at - AGE,  # as it would be long since
        "data": json.dumps(data),
    }


def _shown(row, issue):
    data = json.loads(row.data)
    data["card"] = data["card"] | {"item_id": issue.cards[0].node_id} if issue.cards else None
    return row._asdict() | {"key": f"shown:{_key(issue)}", "data": json.dumps(data)}


def _line(row, issue):
    line = row._asdict() | {"ticket_id": _key(issue)}
    del line["seq"]
    return line
