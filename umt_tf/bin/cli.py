"""What every binary does around its own few lines: absl's `app.run`, logging, errors, signals."""

import atexit
import contextlib
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence

from absl import app
from absl import logging as absl_logging
from absl.flags import FLAGS

from umt_tf.bin.parser import Flags as Flags
from umt_tf.bin.parser import Group, Parser
from umt_tf.errors import UserError
from umt_tf.system import runtime
from umt_tf.system.signals import Interrupted, raise_on_signals

_ABOUT_FLAGS = (
    "--flagfile=FILE reads flags from a file. Later ones win.\n"
    "--undefok=NAME,... passes over unknown flags, and --helpfull lists absl's own too."
)


def binary(*groups: Group) -> Callable[[Callable[[Flags], None]], Callable[..., None]]:
    """Makes a console script of a function of the given flags. Its docstring heads `--help`."""

    def decorate(function: Callable[[Flags], None]) -> Callable[..., None]:
        def main(arguments: Sequence[str] | None = None) -> None:
            argv = sys.argv if arguments is None else [sys.argv[0], *arguments]
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8")  # whatever the locale
            with _as_exit_status(), _defined(groups) as parser:
                app.run(
                    lambda flags: _run(function, parser, flags),
                    argv,
                    flags_parser=lambda argv: _parse(parser, argv[1:], function.__doc__),
                )

        return main

    return decorate


@contextlib.contextmanager
def _defined(groups: Sequence[Group]) -> Iterator[Parser]:
    """Only while a binary runs: several have a flag of one name, and a program may import all."""
    parser = Parser(groups, FLAGS)
    try:
        yield parser
    finally:
        FLAGS.remove_flag_values(parser.fields)


def _parse(parser: Parser, arguments: Sequence[str], about: str | None) -> Flags:
    # absl's own help would quote the console script, and exit with an error.
    if asked := {"-h", "-?", "--help", "--helpshort", "--helpfull"} & set(arguments):
        flags = FLAGS.get_help() if "--helpfull" in asked else parser.help()
        print(f"{about}\n{flags}\n\n{_ABOUT_FLAGS}", flush=True)
        sys.exit()
    absl_logging.set_verbosity(absl_logging.WARNING)  # or `app.run` makes libraries talk
    return parser.parse(arguments)


def _run(function: Callable[[Flags], None], parser: Parser, flags: Flags) -> None:
    for group in parser.groups:
        group.check_required(flags)
    # Searching for cycles, during imports and again at exit, is a tenth of a short command.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    runtime.skip_optional_imports()
    _show_log()
    raise_on_signals()
    function(flags)
    sys.stdout.flush()


@contextlib.contextmanager
def _as_exit_status() -> Iterator[None]:
    try:
        yield
    except SystemExit as stop:
        if stop.code:  # after a success, a program that called the binary goes on
            raise
    except Interrupted as interruption:
        print("Stopped. The same command continues a run.", file=sys.stderr)
        sys.exit(128 + interruption.signal_number)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python complains as it exits
        sys.exit(128 + signal.SIGPIPE)
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename or 'a file'}: {error.strerror or error}.")


class _LogAboveBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        label = "Warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(f"{self.format(record)} {label}{record.getMessage()}", sys.stderr)


def _show_log() -> None:
    handler = _LogAboveBars()
    handler.setFormatter(logging.Formatter("%(asctime)s", "%H:%M:%S"))
    logger = logging.getLogger("umt_tf")
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)
