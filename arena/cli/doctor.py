"""The `arena doctor` command, which prints what works on this machine."""

import sys
import textwrap
from collections.abc import Callable

import click

from arena.cli import options, output
from arena.cli.help import Command
from arena.play import doctor as checks
from arena.play.doctor import Finding
from arena.play.own_bots import ON_LINUX
from arena.play.starters import STARTER_LANGUAGES
from arena.runner.build import SANDBOXES, BuildCache
from arena.runner.launcher import HAS_SANDBOXES
from arena.runner.pools.local import LocalPool
from arena.store.workspace import Workspace


@click.command(cls=Command)
@options.sandbox
@click.option("--quick", is_flag=True, help="Do not try the languages.")
@options.workspace()
@options.as_json
def doctor(sandbox: str, quick: bool, workspace: Workspace, as_json: bool) -> None:
    """The probes are harmless, and aim only at decoys. Exits with 1 if a guarantee does not hold."""
    say = output.note if as_json else output.say
    unconfined = BuildCache(workspace.cache, "none")
    obstacles = {name: unconfined.obstacle(name) for name in SANDBOXES}
    if HAS_SANDBOXES:
        _say_sandboxes(obstacles, say)
        build_cache = BuildCache(workspace.cache, sandbox, workspace.private)
        findings = checks.probe(build_cache)
        _say_findings(build_cache.sandbox, findings, say)
    else:
        build_cache = unconfined if sandbox == "auto" else BuildCache(workspace.cache, sandbox)
        findings = []
        say("This system has no sandbox, so only the house bots and your own run unasked.")

    languages: dict[str, str | None] = {}
    if not quick:
        say("\nLanguages")
        with LocalPool(build_cache) as pool:
            for language in STARTER_LANGUAGES:
                problem = languages[language] = checks.language_problem(pool, language)
                say(f"  {language:<11} {textwrap.indent(problem or 'works', ' ' * 14).lstrip()}")

    systems, offered = checks.build_system_problems(), checks.libraries_on_offer()
    say("\nBuild systems")
    for name, problem in systems.items():
        say(f"  {name:<18} {problem or 'ready'}")
    say("\nLibraries on offer (set ARENA_LIBRARIES)")
    for language, names in offered.items():
        say(f"  {language:<11} {names}")

    if HAS_SANDBOXES:
        sound = all(finding.holds for finding in findings if finding.promised)
        verdict = (
            "Every guarantee holds."
            if sound
            else "This does not confine bots. Run no stranger's code with it."
        )
    else:
        sound = not languages.get("python")
        verdict = f"To run other people's bots, you need a sandbox. {ON_LINUX}"
    say(f"\n{verdict}")
    if as_json:
        probes = {finding.probe: finding.holds for finding in findings}
        output.say_json(
            {
                "ok": sound,
                "sandbox": build_cache.sandbox,
                "obstacles": obstacles,
                "holds": probes,
                "hard_limits": [finding.probe for finding in findings if finding.by_kernel],
                "language_problems": languages,
                "build_system_problems": systems,
                "libraries": offered,
            }
        )
    sys.exit(0 if sound else 1)


def _say_sandboxes(obstacles: dict[str, str | None], say: Callable[[str], None]) -> None:
    say("Sandboxes")
    for name, obstacle in obstacles.items():
        say(f"  {name:<11} {f'does not work: {obstacle}. {checks.REMEDIES[name]}' if obstacle else 'works'}")


def _say_findings(sandbox: str, findings: list[Finding], say: Callable[[str], None]) -> None:
    say(f"\nWith --sandbox {sandbox}, can a bot")
    for finding in findings:
        say(f"  {finding.claim + '?':<49}{_answer(finding)}")
    polled = [
        finding.probe for finding in findings if finding.probe in checks.LIMITS and not finding.by_kernel
    ]
    if polled and sandbox != "none":
        say("  A bot can briefly overshoot a limit that is only checked. For the kernel to hold it:")
        for limit in polled:
            say(f"    {limit:<11}{checks.KERNEL_LIMIT_REMEDIES[limit]}")


def _answer(finding: Finding) -> str:
    if finding.holds is None:
        return "UNKNOWN: the probe did not run"
    if finding.holds and finding.probe in checks.LIMITS:
        return "no: held by the kernel" if finding.by_kernel else "no: checked 50 times a second"
    if finding.holds:
        return "no"
    return "YES: a hole" if finding.promised else "yes: only bubblewrap hides that"
