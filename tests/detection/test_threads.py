"""Threads that share a detector, or a model. Barriers make their passes overlap."""

import asyncio
import pickle
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event, Thread

import numpy as np
import pytest
import tiny
import torch
from transformers import TextIteratorStreamer

from beliefprobe.detection import model as detector_model
from beliefprobe.lm.hooks import visiting

PATIENCE = 60
QUESTION = "Is 3 odd?"
ANSWERS = ["It is. So y", "No no. 12 n", "Why? Yes! y", "Not 7. Or n"]


def in_threads(function, items):
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(function, items))


def assert_heard(detector, heard, answer):
    expected = detector.sentences(QUESTION, answer)
    assert [sentence.text for sentence in heard] == [sentence.text for sentence in expected]
    scores = ([sentence.p_correct for sentence in found] for found in (heard, expected))
    np.testing.assert_allclose(*scores, atol=1e-4)


def test_threads_that_share_a_detector_get_their_own_scores(detector, load_released, monkeypatch):
    loads, load_model = [], detector_model.load_model

    def counted(*args, **kwargs):
        loads.append(args)
        return load_model(*args, **kwargs)

    def use(shared, answer):
        pairs = [(f"Is {number} odd?", answer) for number in range(8)]
        sentences = [s.p_correct for pair in pairs[:3] for s in shared.sentences(*pair)]
        return [*(shared.score(*pair)[0] for pair in pairs), *sentences]

    expected = [use(detector, answer) for answer in ANSWERS]
    monkeypatch.setattr(detector_model, "load_model", counted)
    fresh = load_released()
    found = in_threads(lambda answer: use(fresh, answer), ANSWERS)
    np.testing.assert_allclose(np.concatenate(found), np.concatenate(expected), atol=1e-6)
    assert len(loads) == 1


def test_a_copy_of_a_used_detector_scores_alike(detector):
    expected = detector.score(QUESTION, "y")
    assert pickle.loads(pickle.dumps(detector)).score(QUESTION, "y") == expected


@pytest.mark.parametrize("layer", [-1, 1])
def test_a_hook_neither_sees_nor_changes_another_threads_pass(model, layer):
    tokens, seen = torch.tensor([[1, 20, 30]]), []
    plain = model(tokens).logits
    with visiting(model.model.layers, [layer], lambda _, states: seen.append(1) or states * 0):
        [elsewhere] = in_threads(lambda _: model(tokens).logits, [0])
        assert not seen
        assert not torch.equal(model(tokens).logits, plain)
    assert torch.equal(elsewhere, plain)


def test_a_hook_may_go_while_another_threads_pass_is_calling_hooks(model):
    tokens, blocks, inside, gone = torch.tensor([[1, 20]]), model.model.layers, Event(), Event()
    plain = model(tokens).logits

    def pause(*_):
        inside.set()
        gone.wait(PATIENCE)

    blocks[0].register_forward_pre_hook(pause)
    with ThreadPoolExecutor(1) as pool:
        with visiting(blocks, [-1], lambda *_: None):
            passing = pool.submit(model, tokens)
            inside.wait(PATIENCE)
        gone.set()
        assert torch.equal(passing.result().logits, plain)


@pytest.mark.parametrize("watchers", [2, 4])
def test_threads_that_share_a_model_hear_only_their_own_text(detector, model, write, watchers):
    together, prompt = Barrier(len(ANSWERS), timeout=PATIENCE), detector.prompt_ids(QUESTION)

    def in_step(_, logits):
        together.wait()
        return logits

    def answer(number):
        if number >= watchers:
            # A watcher would be refused this option.
            return write(
                model, prompt, ANSWERS[number], logits_processor=[in_step], use_cache=False
            )
        with detector.watch(model) as heard:
            write(model, prompt, ANSWERS[number], logits_processor=[in_step])
        return heard

    for heard, text in zip(in_threads(answer, range(4))[:watchers], ANSWERS, strict=False):
        assert_heard(detector, heard, text)
    assert not any("generate" in name for name in vars(model))
    assert not any(module._forward_hooks for module in model.modules())


def test_a_streamers_worker_belongs_to_the_block_that_started_it(detector, model, write):
    together, prompt = Barrier(2, timeout=PATIENCE), detector.prompt_ids(QUESTION)

    def stream(text):
        streamer = TextIteratorStreamer(tiny.tokenizer(), skip_prompt=True, timeout=PATIENCE)
        with detector.watch(model) as heard:
            together.wait()
            worker = Thread(target=lambda: write(model, prompt, text, streamer=streamer))
            worker.start()
            assert "".join(streamer) == text + "</s>"
            worker.join()
            together.wait()
        assert_heard(detector, heard, text)

    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(stream, ANSWERS[0])
        stream(ANSWERS[1])
        other.result()


def test_a_pools_task_belongs_to_the_block_that_submitted_it(detector, model, write):
    prompt, opened = detector.prompt_ids(QUESTION), Event()

    def stranger():
        opened.wait(PATIENCE)
        pool.submit(write, model, prompt, ANSWERS[1]).result()

    with ThreadPoolExecutor(1) as pool:
        (unwatched := Thread(target=stranger)).start()
        with detector.watch(model) as heard:
            pool.submit(write, model, prompt, ANSWERS[0]).result()
            opened.set()
            unwatched.join()
        with detector.watch(model) as later:
            pool.submit(write, model, prompt, ANSWERS[2]).result()
    assert_heard(detector, heard, ANSWERS[0])
    assert_heard(detector, later, ANSWERS[2])


def test_coroutines_of_one_thread_hear_only_their_own_text(detector, model, write):
    async def answer(text):
        with detector.watch(model) as heard:
            await asyncio.to_thread(write, model, detector.prompt_ids(QUESTION), text)
        assert_heard(detector, heard, text)

    async def serve():
        await asyncio.gather(*map(answer, ANSWERS[:2]))

    asyncio.run(serve())


def test_a_worker_given_generate_in_the_block_may_outlive_it(detector, model):
    prompt, closed = torch.tensor([detector.prompt_ids(QUESTION)]), Event()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(closed.wait, PATIENCE)
        with detector.watch(model) as heard:
            pool.submit(model.generate, prompt, max_new_tokens=3)
        closed.set()
    with detector.watch(model) as expected:
        model.generate(prompt, max_new_tokens=3)
    assert heard == expected != []


def test_a_block_that_missed_every_call_says_so(detector, model, write):
    opened = Event()

    def stranger():
        opened.wait(PATIENCE)
        write(model, [1, 20], "y")

    def watch():
        with detector.watch(model):
            opened.set()
            worker.join()

    (worker := Thread(target=stranger)).start()
    with pytest.warns(UserWarning, match="followed nothing"):
        watch()
