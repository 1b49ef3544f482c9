"""An agent's HTML plan, for a frame that keeps it from the network, our cookies and our API."""

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from boardbot.web.pages.context import PageContext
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


async def show(context: PageContext, request: Request, session: Session) -> Response:
    viewer, wanted = (
        await context.ticket_request(request, session),
        whole_number(request.path_params, "number"),
    )
    plan = next((each.plan for each in viewer.ticket.review.checkpoints if each.id == wanted), None)
    if plan is None or not plan.html:
        raise Problem(404, "No such plan")
    # Only the page around it can stop it from navigating to another site.
    # Over plain HTTP a browser may not say what a request is for, so a link's lack of `key` must.
    keyed = request.query_params.get("key") == session.frame_key
    if not keyed or request.headers.get("sec-fetch-dest", "iframe") != "iframe":
        return context.render.redirect(f"/tickets/{viewer.ticket.id}")
    html = context.service.redactor.redact(plan.html)
    page = f"<!doctype html><script>{static_text('picker.js')}</script>{html}"
    return HTMLResponse(page.encode(errors="replace"), headers=_HEADERS)
