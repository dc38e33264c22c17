"""Signs a browser in and out, reads its forms, and keeps other sites from acting in its name."""

import re
from typing import Annotated
from urllib.parse import parse_qsl

import anyio
from fastapi import APIRouter, Depends, HTTPException, Request, Response
from starlette.requests import ClientDisconnect

from arena.errors import Refusal
from arena.people import tokens
from arena.server.view import READ, View, redirect
from arena.site import paths

_LARGEST_FORM, _FORM_SECONDS = 4096, 30
_OWN_PAGE = re.compile(r"(upload|me/[a-z0-9/]+)(\?[!-~]*)?")


def check_origin(request: Request) -> None:
    """Refuse a request that changes something unless it came from this site's own pages.

    A SameSite cookie stops neither a neighbouring port or subdomain nor a forged sign-in. Over plain HTTP a
    browser sends no Sec-Fetch-Site, so Origin is compared with Host.
    """
    if request.method in READ:
        return
    headers = request.headers
    if (site := headers.get("sec-fetch-site")) is not None:
        own = site == "same-origin"
    else:
        hosts = filter(None, (headers.get("host"), headers.get("x-forwarded-host")))
        own = headers.get("origin", "").partition("://")[2] in hosts
    if not own:
        raise HTTPException(403, "That request did not come from this site's own pages, so nothing was done.")


async def _read_form(request: Request) -> dict[str, str]:
    body = b""
    try:
        with anyio.fail_after(_FORM_SECONDS):
            async for chunk in request.stream():
                if len(body := body + chunk) > _LARGEST_FORM:
                    raise Refusal(
                        "size", "That is more than this form can hold. Go back, and fill it in again."
                    )
    except (TimeoutError, ClientDisconnect):
        raise Refusal("slow", "The form did not arrive whole. Send it again.") from None
    return dict(parse_qsl(body.decode(errors="replace")))


Form = Annotated[dict[str, str], Depends(_read_form)]


def number_in(form: dict[str, str], field: str) -> int:
    """Return the number in a form's field. Anything else gives 0, which is no row's id."""
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text := form.get(field, "")) else 0


def own_page_or(wanted: str, fallback: str) -> str:
    """Return the address that a request asks to go back to, if it is one of a competitor's pages."""
    return wanted if _OWN_PAGE.fullmatch(wanted) else fallback


def router(view: View) -> APIRouter:
    routes = APIRouter()

    @routes.post("/sign-in")
    def begin(request: Request, form: Form) -> Response:
        back = own_page_or(form.get("back", ""), "upload")
        try:
            key = tokens.sign_in(view.workspace, form.get("token", ""))
        except Refusal as refusal:
            return view.sign_in_page(request, 401, str(refusal), back)
        tokens.sign_out(view.workspace, request.cookies.get(view.cookie, ""))
        return _with_cookie(request, redirect(request, back), view.cookie, key)

    @routes.post("/sign-out")
    def end(request: Request) -> Response:
        tokens.sign_out(view.workspace, request.cookies.get(view.cookie, ""))
        return _with_cookie(request, redirect(request, "upload"), view.cookie, "")

    @routes.api_route("/sign-in", methods=READ)
    @routes.api_route(f"/{paths.SUBMIT}", methods=READ)
    @routes.api_route("/me", methods=READ)
    def home(request: Request) -> Response:
        return redirect(request, "upload")

    return routes


def _with_cookie(request: Request, response: Response, name: str, key: str) -> Response:
    """Set or clear the sign-in cookie. It has no path, so it covers the folder that is served."""
    secure = request.headers.get("origin", "").startswith("https:")  # a proxy does not change Origin
    seconds = int(tokens.SIGN_IN_LASTS.total_seconds()) if key else 0
    response.set_cookie(name, key, seconds, path=None, secure=secure, httponly=True, samesite="lax")
    return response
