"""Each provider's own client against the scripted server."""

import asyncio
import math
import time
from email.utils import formatdate

import pytest

from arena.providers import (
    Fault,
    Finish,
    Message,
    ModelSettings,
    NotSupported,
    Reply,
    Usage,
    provider_for,
)
from arena.providers.errors import seconds_to_wait
from arena.providers.provider import Request
from tests.providers.conftest import HELLO, KEY
from tests.support.helpers import eventually
from tests.support.model_server import STALL, Cut, End, Gemini, OpenAI, Plain, Raw, Think
from tests.support.services import free_port

pytestmark = pytest.mark.usefixtures("quick_retries")
every_provider = pytest.mark.parametrize("kind", ["openai", "anthropic", "gemini"])


@every_provider
def test_a_stream_gives_reasoning_and_text_apart_and_then_its_usage(use, kind):
    async def read(provider):
        reply = Reply()
        pieces = [(one.reasoning, one.text) async for one in provider.stream(HELLO, into=reply)]
        return pieces, reply

    pieces, reply = use(kind, [Think("Hm."), "", "Hé ", "there\0"], action=read)

    assert ["".join(part) for part in zip(*pieces, strict=True)] == ["Hm.", "Hé there\ufffd"]
    assert (reply.transcript, reply.answer) == ("<think>Hm.</think>Hé there�", "Hé there�")
    assert (reply.finish, reply.usage) == (Finish.STOP, Usage(11, 7))


def test_each_request_has_its_providers_shape(use, models):
    chat = [*HELLO, Message("assistant", "Hi"), Message("user", "More")]
    options = {"system_prompt": "Be brief.", "temperature": 0, "max_tokens": 9, "extra": {"x": 1}}
    for kind in ("openai", "anthropic", "gemini"):
        use(kind, ["Yes."], action=lambda one: one.complete(chat), **options)
    openai, anthropic, gemini = models.seen
    turns = [{"role": one.role, "content": one.text} for one in chat]
    same = {"model": "m", "max_tokens": 9, "temperature": 0, "stream": True, "x": 1}

    assert (openai.path, openai.headers["authorization"]) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
    )
    assert openai.body == same | {
        "messages": [{"role": "system", "content": "Be brief."}, *turns],
        "stream_options": {"include_usage": True},
    }
    assert (anthropic.path, anthropic.headers["authorization"]) == ("/v1/messages", f"Bearer {KEY}")
    assert anthropic.body == same | {"messages": turns, "system": "Be brief."}
    assert gemini.path == "/v1beta/models/m:streamGenerateContent?alt=sse"
    assert (gemini.headers["x-goog-api-key"], gemini.body["x"]) == (KEY, 1)
    assert [one["role"] for one in gemini.body["contents"]] == ["user", "model", "user"]
    assert gemini.body["systemInstruction"]["parts"] == [{"text": "Be brief."}]
    assert gemini.body["generationConfig"] == {"temperature": 0, "maxOutputTokens": 9}


@every_provider
@pytest.mark.parametrize("reason", ["length", "filtered"])
def test_an_answer_that_is_cut_short_says_why(use, kind, reason):
    reply = use(kind, ["Half", End(reason)])

    assert (reply.text, reply.finish) == ("Half", reason)


@pytest.mark.parametrize(
    ("kind", "reason", "finish"),
    [
        ("openai", "eos", "stop"),
        ("openai", "unheard_of", "other"),
        ("anthropic", "stop_sequence", "stop"),
        ("anthropic", "model_context_window_exceeded", "length"),
        ("anthropic", "pause_turn", "other"),
        ("gemini", "RECITATION", "filtered"),
    ],
)
def test_the_rarer_finish_reasons(use, kind, reason, finish):
    assert use(kind, ["So", End(reason)]).finish == finish


def test_null_content_missing_choices_and_comments_are_skipped(use):
    oddities = [
        {"choices": []},
        {"choices": None, "usage": None},
        {"id": "1"},
        {"choices": [{"delta": None}]},
        {"choices": [{"delta": {"content": None}, "finish_reason": ""}]},
        ": OPENROUTER PROCESSING\n\n",
        "data: \n\n",
        {"choices": [{"delta": {"reasoning": "Hm."}}]},
        {"choices": [{"delta": {"content": [{"type": "text", "text": "two "}]}}]},
    ]

    reply = use("openai", ["One ", *map(Raw, oddities), "three"])

    assert (reply.reasoning, reply.text, reply.finish) == ("Hm.", "One two three", "stop")


@every_provider
@pytest.mark.parametrize(
    "steps", [[], [" \n"], ["<think>Let me count"], [Think("Hm."), End("length")]]
)
def test_a_200_with_no_answer_is_a_failure_that_is_not_paid_for_again(failure, models, kind, steps):
    error, reply = failure(kind, steps)

    assert (error.fault, reply.usage.tokens, len(models.seen)) == (Fault.EMPTY, 18, 1)


def test_a_prompt_that_gemini_blocks_is_put_down_to_its_filter(failure):
    error, _ = failure("gemini", [Raw({"promptFeedback": {"blockReason": "SAFETY"}}), Cut(True)])

    assert "filter withheld" in str(error)


@every_provider
@pytest.mark.parametrize("cleanly", [False, True])
def test_a_cut_stream_fails_keeps_its_text_and_is_not_retried(failure, models, kind, cleanly):
    error, reply = failure(kind, ["Half a sen", 0.05, Cut(cleanly)])

    assert (error.fault, reply.text, len(models.seen)) == (Fault.DROPPED, "Half a sen", 1)
    assert (reply.finish, reply.usage.output_tokens, reply.usage.is_estimate) == (None, 3, True)


@pytest.mark.parametrize(
    ("kind", "event"),
    [
        ("openai", {"error": {"message": "Overloaded"}}),
        ("openai", {"choices": [{"finish_reason": "error", "error": {"message": "Overloaded"}}]}),
        (
            "anthropic",
            {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
        ),
        ("gemini", {"error": {"code": 503, "message": "Overloaded", "status": "UNAVAILABLE"}}),
    ],
)
def test_an_error_event_in_a_stream_is_a_failure(failure, kind, event):
    error, _ = failure(kind, ["So", Raw(event)])

    assert (error.fault, "Overloaded" in str(error)) == (Fault.SERVER, True)


@pytest.mark.parametrize("said", ['{"code": 500, "message": "No room"}', "No room"])
def test_the_error_line_of_an_older_llama_cpp_is_a_failure(failure, said):
    error, reply = failure("openai", ["Half", Raw(f"error: {said}\n\ndata: [DONE]\n\n")])

    assert (str(error), reply.text, reply.finish) == ("The server said: No room", "Half", None)


@pytest.mark.parametrize(
    ("kind", "event", "fault", "attempts"),
    [
        ("openai", {"error": {"code": 400, "message": "No."}}, "request", 1),
        ("openai", {"error": {"code": "402"}}, "setup", 1),
        ("openai", {"object": "error", "code": 400}, "request", 1),
        ("openai", {"choices": [{"finish_reason": "error", "error": {"code": 400}}]}, "request", 1),
        ("openai", 'error: {"code": 400}\n\n', "request", 1),
        ("openai", {"error": {"code": 429}}, "rate_limit", 5),
        ("openai", {"error": {"code": 1234}}, "server", 5),
        ("anthropic", {"type": "error", "error": {"type": "invalid_request_error"}}, "request", 1),
        ("gemini", {"error": {"code": 400}}, "request", 1),
    ],
)
def test_an_error_in_a_stream_is_retried_as_the_status_that_it_names(
    failure, models, kind, event, fault, attempts
):
    error, _ = failure(kind, [Raw(event)])

    assert (error.fault, len(models.seen)) == (fault, attempts)


def test_mistrals_thinking_parts_are_reasoning_and_count_as_progress(use):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm. "}]}
    thinking = Raw(OpenAI().chunk({"content": [thought]}))
    both = Raw(OpenAI().chunk({"content": [thought, {"type": "text", "text": "Yes."}]}))

    reply = use("openai", [thinking, 0.3] * 4 + [both], timeout=1)

    assert (reply.reasoning, reply.text) == ("Hm. " * 5, "Yes.")


def test_openrouter_is_told_to_leave_long_prompts_whole():
    def fields_for(address):
        provider = provider_for(ModelSettings("openai", "m", address))
        return provider._body(Request(HELLO, 9))

    [plugin] = fields_for("https://openrouter.ai/api/v1")["plugins"]
    assert plugin == {"id": "context-compression", "enabled": False}
    assert "plugins" not in fields_for("http://localhost:11434/v1")


@every_provider
@pytest.mark.parametrize("steps", [[STALL], ["So", STALL], ["", 0.1] * 100])
def test_a_stall_ends_at_the_time_limit_and_hangs_up(failure, models, kind, steps):
    error, _ = failure(kind, steps, timeout=0.5)

    assert error.fault == Fault.TIMEOUT
    assert eventually(lambda: [one.was_dropped for one in models.seen] == [True], 5)


@every_provider
@pytest.mark.parametrize(
    ("status", "fault", "attempts"),
    [
        (429, "rate_limit", 5),
        (500, "server", 5),
        (529, "server", 5),
        (400, "request", 1),
        (401, "setup", 1),
    ],
)
def test_only_errors_that_may_pass_are_retried(failure, models, kind, status, fault, attempts):
    error, reply = failure(kind, [Plain(status)])

    assert (error.fault, len(models.seen), reply.usage.tokens) == (fault, attempts, 0)
    assert f"HTTP {status}" in str(error)


@every_provider
def test_retry_after_is_waited_out(use, models, kind):
    reply = use(kind, [Plain(429, headers={"Retry-After": "0.3"})], ["At last."])

    assert reply.text == "At last."
    assert models.seen[1].at - models.seen[0].at >= 0.3


def test_a_long_wait_ends_the_call_and_gemini_gives_it_in_the_body(failure, models):
    info = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "3600s"}

    error, _ = failure("gemini", [Plain(429, {"error": {"code": 429, "details": [info]}})])

    assert (error.retry_after, len(models.seen)) == (3600, 1)


def test_retry_after_comes_in_three_forms():
    assert seconds_to_wait({"retry-after": "7", "retry-after-ms": "250"}) == 0.25
    assert 50 < seconds_to_wait({"retry-after": formatdate(time.time() + 60, usegmt=True)}) <= 60
    assert [seconds_to_wait({"retry-after": one}) for one in ("soon", "inf", "-3")] == [
        None,
        None,
        0,
    ]


@pytest.mark.parametrize(
    ("kind", "status", "error"),
    [
        ("anthropic", 400, {"message": "Your credit balance is too low to access the API."}),
        ("anthropic", 400, {"message": "You have reached your specified API usage limits."}),
        ("gemini", 429, {"code": 429, "message": "Your prepayment credits are depleted."}),
        ("openai", 429, {"code": "insufficient_quota"}),
        ("openai", 429, {"code": None, "type": "insufficient_quota"}),
        ("openai", 429, {"type": "exceeded_current_quota_error"}),
        ("openai", 429, "Your team 7f-2e has either used all available credits or reached its"),
        ("openai", 400, {"code": "Arrearage"}),
        ("openai", 402, {"message": "Payment required."}),
    ],
)
def test_an_account_out_of_credit_is_not_retried(failure, models, kind, status, error):
    found, _ = failure(kind, [Plain(status, {"error": error})])

    assert (found.fault, len(models.seen)) == (Fault.SETUP, 1)
    assert "out of credit" in str(found)


@pytest.mark.parametrize(
    ("kind", "status", "body", "fault"),
    [
        ("openai", 400, [{"error": {"message": "API key not valid."}}], "setup"),
        ("gemini", 400, {"error": {"code": 400, "status": "FAILED_PRECONDITION"}}, "setup"),
        ("openai", 403, {"error": {"message": "m requires moderation. Flagged."}}, "request"),
        ("openai", 400, {"message": "Bad input: 'Your credit balance is too low'"}, "request"),
        ("gemini", 429, {"error": {"message": "Check your plan and billing."}}, "rate_limit"),
    ],
)
def test_only_a_fault_of_the_account_stops_a_run(failure, kind, status, body, fault):
    assert failure(kind, [Plain(status, body)])[0].fault == fault


def test_a_server_that_refuses_a_field_gets_the_request_it_takes(use, models):
    reply = use(
        "openai",
        [Plain(400, {"error": {"message": "Use 'max_completion_tokens' instead."}})],
        [Plain(422, {"detail": "stream_options: extra inputs are not permitted"})],
        ["Twelve bytes", End(usage=False)],
    )

    assert models.seen[2].body.keys() == {"model", "messages", "stream", "max_completion_tokens"}
    assert reply.usage == Usage(2, 3, is_estimate=True)


def test_a_server_that_ignores_the_token_limit_is_cut_off(use):
    reply = use("openai", ["x" * 40, 0.01] * 1000, max_tokens=2)

    assert (len(reply.text) < 20_000, reply.finish) == (True, Finish.LENGTH)


@every_provider
def test_nothing_listening_is_told_apart(failure, kind):
    error, _ = failure(kind, [], address=f"http://127.0.0.1:{free_port()}")

    assert error.fault == Fault.UNREACHABLE


@every_provider
def test_no_error_repeats_the_key(failure, kind):
    error, _ = failure(kind, [Plain(401, {"error": {"message": f"Bad: {KEY}, plai****-key."}})])

    assert str(error).endswith("Bad: [key], [key].")
    assert error.__cause__ is None
    assert KEY not in repr(ModelSettings(kind, "m", key=KEY))


@every_provider
def test_a_key_goes_nowhere_but_its_own_address(failure, models, monkeypatch, kind):
    for name in ("OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE"):
        monkeypatch.setenv(f"{name}_API_KEY", "ambient")
    for name in ("OPENAI_ORG_ID", "OPENAI_ADMIN_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "ambient")

    error, _ = failure(kind, [Plain(307, headers={"Location": f"{models.url}/other"})], key="")

    assert (error.fault, len(models.seen)) == (Fault.SETUP, 1)
    assert "ambient" not in str(models.seen[0].headers)


def test_calls_keep_to_a_rate_and_one_retry_after_holds_back_all(use, models):
    def three(provider):
        return asyncio.gather(*(provider.complete(HELLO) for _ in range(3)))

    start = time.monotonic()
    refusal = [Plain(429, headers={"Retry-After": "1.5"})]
    use("openai", refusal, ["Yes."], action=three, requests_per_minute=120)

    assert all(one.at - start >= at for one, at in zip(models.seen, (0, 1.5, 2, 2.5), strict=True))


def test_token_logprobs_from_openai_and_gemini(use, models):
    def ask(provider):
        return provider.token_logprobs(HELLO, alternatives=2)

    rivals = [("good", -0.5), ("ok", -1.5)]
    listed = [{"token": token, "logprob": logprob} for token, logprob in rivals]
    logprobs = {"content": [listed[0] | {"top_logprobs": listed}]}
    openai = {"choices": [{"delta": {"content": "good"}, "logprobs": logprobs}]}
    listed = [{"token": token, "logProbability": logprob} for token, logprob in rivals]
    gemini = Gemini().text("good")
    result = {"chosenCandidates": listed[:1], "topCandidates": [{"candidates": listed}]}
    gemini["candidates"][0]["logprobsResult"] = result

    for kind, event in (("openai", openai), ("gemini", gemini)):
        [chance] = use(kind, [Raw(event)], action=ask).chances
        assert (chance.token, chance.logprob, chance.alternatives) == ("good", -0.5, rivals)
    assert models.seen[0].body["top_logprobs"] == 2


@every_provider
@pytest.mark.parametrize(
    "steps", [["good"], [Plain(400, {"error": {"message": "Logprobs is off."}})]]
)
def test_missing_logprobs_are_not_supported(use, kind, steps):
    with pytest.raises(NotSupported):
        use(kind, steps, action=lambda one: one.token_logprobs(HELLO))


def echoed(tokens, logprobs):
    return {"logprobs": {"tokens": tokens, "token_logprobs": logprobs}}


def likelihood(provider):
    return provider.log_likelihood("A cat sat")


@pytest.mark.parametrize(
    "body",
    [
        {"choices": [echoed(["A", " cat", " sat", " on"], [None, -1, -2, -9])]},
        {"choices": [echoed(["<s>", "A cat", " sat", "."], [None, -1, -2, -9])]},
        {
            "choices": [echoed([" on"], [-9])],
            "prompt": [echoed(["A", " cat", " sat"], [None, -1, -2])],
        },
    ],
)
def test_the_likelihood_of_a_text_leaves_out_the_generated_token(use, body):
    assert math.isclose(use("openai", [Plain(200, body)], action=likelihood).total, -3)


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        ("openai", Plain(200, {"choices": [echoed([" on"], [-9])]})),
        ("openai", Plain(200, {"choices": [echoed([" cat", " sat", " on"], [None, -2, -9])]})),
        ("openai", Plain(200, {"choices": [{"text": "A cat sat on", "logprobs": None}]})),
        ("openai", Plain(404)),
        ("anthropic", Plain(500)),
        ("gemini", Plain(500)),
    ],
)
def test_a_likelihood_is_never_made_up(use, kind, reply):
    with pytest.raises(NotSupported):
        use(kind, [reply], action=likelihood)


def test_a_server_that_does_not_stream_or_gives_no_finish_reason_is_understood(use, failure):
    whole = Plain(200, {"choices": [{"message": {"content": "A\u2028B"}}]})
    chunk = 'data: {"choices": [{"delta": {"content": "A\u2028B"}}]}\r\n\r\ndata: [DONE]\n\n'

    for steps in ([whole], [Raw(chunk), STALL]):
        reply = use("openai", steps)
        assert (reply.text, reply.finish) == ("A\u2028B", Finish.STOP)
    error, _ = failure("openai", [Plain(200, headers={"Content-Type": "text/html"})])
    assert "/v1" in str(error)


@pytest.mark.parametrize(
    ("kind", "reason"),
    [("openai", "insufficient_system_resource"), ("openai", "abort"), ("gemini", "OTHER")],
)
def test_a_finish_reason_that_tells_of_a_fault_is_a_failure(failure, kind, reason):
    assert failure(kind, ["Half", End(reason)])[0].fault == Fault.SERVER
