"""`starter`: builds the background and the starter model, which ship in the package. It changes no state."""

import argparse
from pathlib import Path

from bayesmilter.cli.sources import MailInput, add_source_arguments
from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.mailboxes.labelled import labelled_entries
from bayesmilter.training.labelled import labelled_message


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument("--output", type=Path, required=True, metavar="FILE", help="where to write it")


def run(arguments: argparse.Namespace, config: Config) -> int:
    from bayesmilter.model.background import write_starter
    from bayesmilter.model.file import encode_model
    from bayesmilter.training.background import build_background, without_years
    from bayesmilter.training.build import Sample, build_model

    mail = MailInput(config.site)
    labelled = mail.each(
        lambda location, message: labelled_message(location, without_years(message), config.site),
        labelled_entries(arguments.sources, mail.left_out),
    )
    messages = {message.identity: message for message in labelled}
    samples = [Sample(message.evidence, message.spam) for _, message in sorted(messages.items())]
    spam = sum(sample.spam for sample in samples)
    if not 0 < spam < len(samples):
        raise UserError("name both ham and spam, with --ham PATH and --spam PATH, or with --index INDEX")
    background = build_background(samples)
    write_starter(background, encode_model(build_model(list, background)), arguments.output)
    print(f"wrote {arguments.output} from {len(samples) - spam} ham and {spam} spam")
    return mail.finish()
