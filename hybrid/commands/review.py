"""`hybrid review`."""

from pathlib import Path

import click

from hybrid.commands import options, output, usage


@usage.command("review run --open", "review photos --open", "review run --export reviewed")
@click.argument("folder", metavar="DIR", type=options.FOLDER)
@options.number("--port", "N", 0, 65535, "The port to listen on. Default: any that is free.")
@click.option("--reviewer", metavar="NAME", help="Who signs decisions. Default: your login name.")
@click.option("--open", "browse", is_flag=True, help="Open the link in the browser.")
@click.option(
    "--export",
    type=options.NEW_FOLDER,
    metavar="DIR",
    help="Write the reviewed list, training labels and opinions there, instead of serving.",
)
@options.domain("the workspace's only one")
@options.workspace
@options.output_format()
def command(
    folder: Path,
    port: int | None,
    reviewer: str | None,
    browse: bool,
    export: Path | None,
    domain: str | None,
    workspace: Path | None,
    output_format: str,
) -> None:
    """Check and correct a run in the browser, or teach a domain there.

    DIR is the --out folder of classify, scan or monitor. To teach by drawing, it is a workspace or
    a folder of images. The app listens on this machine only, and answers only the link that it
    prints.
    """
    import getpass

    from hybrid.core.errors import require_extra
    from hybrid.review.exports import write_exports
    from hybrid.review.session import BrokenRules, ReviewSession
    from hybrid.review.teaching.workspace import WorkspaceSession, is_teachable, workspace_run
    from hybrid.runs import Run

    def show(name: str, value: str | list[Path]) -> None:
        if output_format == "json":
            output.print_json({name: value})
        else:
            click.echo(value if isinstance(value, str) else "\n".join(map(str, value)))

    def ready(link: str) -> None:
        doing = (
            f"Teaching in {folder}"
            if teaches
            else f"Reviewing {output.counted(len(run), 'record')}"
        )
        output.note(f"{doing}. Open this link; Ctrl+C stops the app.")
        show("url", link)
        if browse:
            click.launch(link)

    teaches, reviewer = export is None and is_teachable(folder), reviewer or getpass.getuser()
    if domain and not teaches:
        raise click.UsageError(f'A run knows its own domains. Leave out --domain "{domain}".')
    with workspace_run(folder, domain) if teaches else Run.open(folder) as run:
        if teaches:
            session: ReviewSession = WorkspaceSession(run, reviewer=reviewer)
        else:
            session = ReviewSession(run, reviewer=reviewer, workspace=workspace)
        if export is not None:
            session.outputs.flush()
            show("files", write_exports(session, export))
            return
        require_extra("review", "fastapi", "uvicorn")
        from hybrid.review.server import serve

        try:
            session.follow_rules()
        except BrokenRules as error:
            output.finish(warnings=[f"{error}\nThe app's rules page can mend this."])
        serve(session, port=port or 0, ready=ready)
