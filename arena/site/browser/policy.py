"""The content security policies of the browser pages, which need more than the site's other pages."""

from arena.site import paths
from arena.site.browser import runtime

# The frame in which Python runs may run any code, and may ask nothing of any host.
FRAME_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' data: blob:; worker-src data:; "
    "base-uri 'none'; form-action 'none'"
)


def headers_for(path: str) -> dict[str, str]:
    """Return the headers that a file of the site needs in place of a server's usual ones."""
    folder = path.partition("/")[0]
    if path == paths.PYTHON_FRAME:
        return {"content-security-policy": f"{FRAME_POLICY}; sandbox allow-scripts; frame-ancestors 'self'"}
    if folder == "libraries":  # Each name includes the library's version.
        return {"cache-control": "max-age=31536000, immutable"}
    if folder == "play":
        framers = "'self'" if path.endswith(".replay.html") else "'none'"
        policy = (
            f"default-src 'self'; script-src 'self' {runtime.ACE.address}; "
            f"connect-src 'self' {runtime.PYODIDE.address}; worker-src 'none'; "
            "style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; form-action 'self'; "
            f"frame-ancestors {framers}"
        )
        return {"content-security-policy": policy}
    return {}
