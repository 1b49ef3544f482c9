"""A plan at its own address. An HTML plan is framed, away from the network, cookies and API."""

import asyncio
import re

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from boardbot.messages import phrases
from boardbot.tickets.model.checkpoints import Checkpoint
from boardbot.web.pages import wording
from boardbot.web.pages.context import PageContext, TicketRequest
from boardbot.web.pages.sessions import Session
from boardbot.web.rendering import PRIVATE, Problem, static_text, whole_number

# `sandbox` is here as well as on the frame, so that it holds however the page is reached.
_HEADERS = PRIVATE | {
    "Content-Security-Policy": (
        "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; "
        "style-src 'unsafe-inline'; img-src data:; font-src data:; form-action 'none'; "
        "base-uri 'none'; frame-ancestors 'self'"
    ),
    # The policy stops requests, but not WebRTC or a connection that a browser opens in advance.
    "Connection-Allowlist": "()",
    "Referrer-Policy": "no-referrer",
    "X-DNS-Prefetch-Control": "off",
}
_REFRESH = re.compile(r"""http-equiv(?=\s*=\s*["']?refresh)""", re.IGNORECASE)


async def show(context: PageContext, request: Request, session: Session) -> Response:
    viewer, wanted = (
        await context.ticket_request(request, session),
        whole_number(request.path_params, "number"),
    )
    checkpoint = next((c for c in viewer.ticket.review.checkpoints if c.id == wanted), None)
    if checkpoint is None or checkpoint.plan is None:
        raise Problem(404, "No such plan")
    # Only the page around it can stop it from navigating to another site.
    # Over plain HTTP a browser may not say what a request is for, so a link's lack of `key` must.
    keyed = request.query_params.get("key") == session.frame_key
    if not keyed or request.headers.get("sec-fetch-dest", "iframe") != "iframe":
        return await asyncio.to_thread(_page_around, context, viewer, checkpoint)
    html = _REFRESH.sub(r"data-\g<0>", context.service.redactor.redact(checkpoint.plan.html))
    page = f"<!doctype html><script>{static_text('picker.js')}</script>{html}"
    return HTMLResponse(page.encode(errors="replace"), headers=_HEADERS)


def _page_around(context: PageContext, viewer: TicketRequest, checkpoint: Checkpoint) -> Response:
    ticket = viewer.ticket
    if checkpoint.outcome is None:  # it is answered on the ticket's page
        return context.render.redirect(f"/tickets/{ticket.id}")
    later = [each for each in ticket.review.checkpoints if each.plan and each.id > checkpoint.id]
    return context.render.page(
        "plan.html",
        session=viewer.session,
        viewer=viewer,
        ticket=ticket,
        checkpoint=checkpoint,
        settlement=phrases.settlement(checkpoint),
        subject=wording.subject(
            checkpoint, ticket, viewer.repository.policy, viewer.site, unfolded=True
        ),
        later=later[-1] if later else None,
    )
