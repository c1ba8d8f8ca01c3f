"""`starter`: builds the starter model that ships in the package. It changes no state."""

import argparse
from pathlib import Path

from bayesmilter.cli.sources import MailInput, add_source_arguments
from bayesmilter.config.settings import Config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument("--output", type=Path, required=True, metavar="FILE", help="where to write it")


def run(arguments: argparse.Namespace, config: Config) -> int:
    from bayesmilter.model.file import write_starter
    from bayesmilter.training.build import Sample, build_model

    mail = MailInput(config.site)
    messages = {message.identity: message for message in mail.labelled(arguments.sources)}
    samples = [Sample(message.evidence, message.spam) for _, message in sorted(messages.items())]
    model = build_model(lambda: samples)
    write_starter(model, arguments.output)
    print(f"wrote {arguments.output} from {model.info.ham} ham and {model.info.spam} spam")
    return mail.finish()
