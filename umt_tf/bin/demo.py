"""umt-demo"""

from pathlib import Path

from umt_tf.bin import jobs
from umt_tf.bin.cli import Flags, binary
from umt_tf.bin.parser import Parser
from umt_tf.demo.corpus import FLAG_FILE, write_corpus


@binary(*jobs.RECIPE)
def main(flags: Flags) -> None:
    """Writes a small generated corpus into --run_dir, and runs all three stages on it."""
    corpus = Path(flags.get("run_dir", "")).expanduser() / "corpus"
    recipe = Parser(jobs.RECIPE).parse([f"--flagfile={FLAG_FILE}"])
    if job := jobs.start(recipe | flags | {"data_dir": str(corpus)}):
        from umt_tf import workflow
        from umt_tf.demo.summary import closing_words

        job.run.check_is_ours()
        write_corpus(corpus)
        workflow.train(job)
        jobs.print_scores(job)
        print(closing_words(job.run, corpus))


if __name__ == "__main__":
    main()
