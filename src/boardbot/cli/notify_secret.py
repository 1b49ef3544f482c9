"""`boardbot notify-secret`."""

from boardbot.bootstrap import already_used, open_ticket_service
from boardbot.notify.endpoint import signing_secret
from boardbot.settings import load_settings


def print_secret() -> None:
    settings = already_used(load_settings())
    with open_ticket_service(settings) as ticket_service:
        print(signing_secret(settings, ticket_service.database))
