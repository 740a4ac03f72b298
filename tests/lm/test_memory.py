import torch

from beliefprobe.lm.memory import BatchSize, within_memory


def run(rows, fits):
    """The share of the usual batch at which each row was done, and the number of failures."""
    batch, failures = BatchSize(), []

    def work(pending):
        for row in pending:
            if not fits(row, batch.share):
                failures.append(row)
                raise torch.OutOfMemoryError
            yield row, batch.share

    return dict(within_memory(batch, rows, work)), len(failures)


def test_the_batch_grows_again_after_one_long_text():
    shares, _ = run(1000, lambda row, share: row != 10 or share <= 1 / 8)
    assert list(shares) == list(range(1000))
    assert (shares[9], shares[10], shares[300], shares[999]) == (1, 1 / 8, 1, 1)


def test_a_size_that_never_fits_is_tried_ever_more_rarely():
    shares, failures = run(4000, lambda _, share: share < 1)
    assert set(shares.values()) == {0.5}
    assert failures <= 7
