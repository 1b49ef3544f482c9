"""The checker finds what it is there to find."""

import pytest

from boardbot.demo.github import Delivery, Exchange
from tests.contract.checker import violations

pytestmark = pytest.mark.slow

ISSUES = "/repos/acme/shop/issues"


def reply(body, status=200):
    return Exchange("GET", f"{ISSUES}/1", status=status, reply=body)


def request(body):
    return Exchange("POST", ISSUES, body=body, status=201, reply={})


def listing(**query):
    return Exchange("GET", ISSUES, query, status=200, reply=[])


def graphql(query, **variables):
    return Exchange("POST", "/graphql", body={"query": query, "variables": variables}, status=200)


def test_leaving_reply_fields_out_is_allowed():
    exchanges = [reply({"number": 1, "body": None}), listing(per_page="5"), request({"title": "A"})]
    assert violations(exchanges, [Delivery("issues", "guid", {"action": "opened"})]) == []


@pytest.mark.parametrize(
    ("exchange", "complaint"),
    [
        (reply({"mood": "good"}), "mood: unknown key"),
        (reply({"user": {"mood": "good"}}), "user.mood: unknown key"),
        (reply({"labels": [{"name": "a", "mood": "good"}]}), "labels[]"),
        (reply({"number": "1"}), "number: '1' is not of type integer"),
        (reply({"number": True}), "number: True is not of type integer"),
        (reply({"title": None}), "title: None is not of type string"),
        (reply({"state_reason": "bored"}), "'bored' is not one of"),
        (reply({"created_at": "today"}), "not a date-time"),
        (reply({}, status=201), "unknown status"),
        (reply({"message": "No", "mood": "bad"}, status=404), "mood: unknown key"),
        (request({"body": "A"}), "title: missing"),
        (request({"title": "A", "column": "Done"}), "column: unknown key"),
        (request(None), "request: missing"),
        (listing(order="asc"), "order: unknown parameter"),
        (listing(state="merged"), "'merged' is not one of"),
        (listing(per_page="many"), "not of type integer"),
        (Exchange("GET", "/repos/acme/shop/tickets", status=404), "unknown route"),
        (Exchange("DELETE", f"{ISSUES}/1", status=404), "unknown route"),
        (graphql("{ viewer { shoeSize } }"), "shoeSize"),
        (graphql("{ viewer {"), "Syntax Error"),
        (graphql("query($id: ID!) { node(id: $id) { id } }"), "$id"),
        (graphql("query($id: ID!) { node(id: $id) { id } }", id=[]), "$id"),
    ],
)
def test_a_bad_exchange_is_caught(exchange, complaint):
    (found,) = violations([exchange], [])
    assert complaint in found


@pytest.mark.parametrize(
    ("event", "payload", "complaint"),
    [
        ("issues", {"action": "pondered"}, "unknown event"),
        ("issues", {"action": "opened", "issue": {"mood": "good"}}, "issue.mood: unknown key"),
        ("issue_comment", {"action": "created", "issue": {"mood": 1}}, "issue.mood: unknown key"),
        ("push", {"forced": "no"}, "not of type boolean"),
    ],
)
def test_a_bad_delivery_is_caught(event, payload, complaint):
    (found,) = violations([], [Delivery(event, "guid", payload)])
    assert complaint in found
