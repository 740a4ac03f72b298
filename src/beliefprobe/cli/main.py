"""The commands and their options. Each imports its work late, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated

import typer

from beliefprobe.core.errors import as_message

app = typer.Typer(
    help="Does a language model know when it is wrong?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
PASS_THROUGH = {"allow_extra_args": True, "ignore_unknown_options": True}
ConfigFile = Annotated[Path, typer.Option("--configfile", help="The study.")]
Overrides = Annotated[
    list[str] | None, typer.Option("--config", help="key=value, as for Snakemake; repeatable.")
]
DEFAULT_CONFIG, SLURM_PROFILE = Path("config/config.yaml"), Path("profiles/slurm")


@app.command()
def init(
    folder: Path,
    rag: Annotated[bool, typer.Option("--rag", help="Start from logged RAG answers.")] = False,
) -> None:
    """Write a study folder with a commented config and the Slurm profile."""
    from beliefprobe.cli.workflow import write_study_folder

    with as_message():
        write_study_folder(folder, "config/rag.yaml" if rag else None)


@app.command(context_settings=PASS_THROUGH, add_help_option=False)
def run(context: typer.Context) -> None:
    """Run the workflow in this folder. Arguments go to Snakemake, such as `-c all`."""
    from beliefprobe.cli.workflow import become_snakemake

    become_snakemake(context.args)


@app.command(context_settings=PASS_THROUGH)
def submit(
    context: typer.Context,
    configfile: ConfigFile = DEFAULT_CONFIG,
    config: Overrides = None,
    profile: Annotated[Path, typer.Option(help="The Slurm profile's folder.")] = SLURM_PROFILE,
) -> None:
    """Check and download a study here, then submit the workflow itself as a Slurm job."""
    from beliefprobe.cli.submit import submit_study

    with as_message():
        submit_study(configfile, config or [], profile, context.args)


@app.command()
def score(
    detector: Annotated[Path, typer.Argument(help="A detector's folder.")],
    file: Annotated[Path, typer.Argument(help="Rows with the training data's column names.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    model: Annotated[str | None, typer.Option(help="Where the same model lies now.")] = None,
    dataset: Annotated[str | None, typer.Option(help="Whose template, of combined sets.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The workbook's sheet.")] = None,
    encoding: Annotated[str, typer.Option(help="The text file's encoding.")] = "utf-8-sig",
) -> None:
    """Add `p_correct` and `flag` to each row of a file."""
    from beliefprobe.cli.score import score_file
    from beliefprobe.detector import Detector

    with as_message():
        score_file(Detector.load(detector, model, dataset), file, out, sheet, encoding)


@app.command()
def plan(
    configfile: ConfigFile = DEFAULT_CONFIG,
    config: Overrides = None,
    profile: Annotated[Path | None, typer.Option(help="Plan for this profile's GPUs.")] = None,
    pilot: Annotated[
        int, typer.Option(min=0, help="Run this many rows of each data set, for hours and rates.")
    ] = 0,
) -> None:
    """Show a study's jobs, GPUs and disk before anything is submitted."""
    from beliefprobe.cli.estimate import print_plan
    from beliefprobe.cli.pilot import print_pilot
    from beliefprobe.cli.workflow import planned

    with as_message():
        study = planned(configfile, config or [], profile)
        print_plan(study)
        if pilot:
            print_pilot(study, pilot, profile)


@app.command()
def doctor(
    configfile: ConfigFile = DEFAULT_CONFIG,
    config: Overrides = None,
    profile: Annotated[Path | None, typer.Option(help="Check this profile's nodes.")] = None,
    wait: Annotated[float, typer.Option(min=0, help="Minutes to wait for a node.")] = 5,
) -> None:
    """Check that this machine, or a cluster, can run a study: GPUs, disk, sandbox and models."""
    from beliefprobe.cli.doctor import run_doctor

    with as_message():
        run_doctor(configfile, config or [], profile, wait)


@app.command()
def prune(
    configfile: ConfigFile = DEFAULT_CONFIG,
    config: Overrides = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", "-n", help="Only list them.")] = False,
) -> None:
    """Delete stored work that neither this study nor another config file's last run uses."""
    from beliefprobe.cli.prune import prune_results
    from beliefprobe.cli.workflow import planned

    with as_message():
        prune_results(planned(configfile, config or []).plan, configfile, dry_run, config or [])


@app.command()
def show(
    row: Annotated[str | None, typer.Argument(help="A row's id; by default the first.")] = None,
    model: Annotated[str | None, typer.Option(help="By default the first.")] = None,
    dataset: Annotated[str | None, typer.Option(help="By default the first.")] = None,
    configfile: ConfigFile = DEFAULT_CONFIG,
    config: Overrides = None,
) -> None:
    """Print an example's tokens, with the positions that are read."""
    from beliefprobe.cli.show import print_example
    from beliefprobe.cli.workflow import planned

    with as_message():
        print_example(planned(configfile, config or []), model, dataset, row)
