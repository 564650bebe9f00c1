import asyncio
import itertools

import pytest

from arena.evals.asking import Halted
from arena.evals.games.base import Sample, play_sample
from arena.evals.registry import make_eval
from arena.evals.solvers import parse_solver
from arena.evals.solvers.base import PersonsTurn, TaskState
from arena.evals.solvers.consistency import vote_of
from arena.evals.solvers.plain import chat_for
from arena.evals.solvers.reasoning import after_prefix
from arena.messages.parts import DocumentPart, TextPart, ToolCall, ToolDefinition, ToolResult
from arena.providers import Fault, Message, ProviderError, Reply
from arena.providers.provider import OUT_OF_TOKENS
from arena.util.errors import UserError
from tests.evals.judges.scripted import Scripted

STATE = TaskState("Be brief.", [Message("user", "2 + 2?")])
EXAMPLES = [Sample(str(n), f"{n} + {n}?", reference=[str(2 * n)]) for n in range(1, 7)]
EMPTY, DOWN = ProviderError(Fault.EMPTY, OUT_OF_TOKENS), ProviderError(Fault.SERVER, "down")
SPECS = [
    "plain",
    "cot",
    "few-shot",
    "self-consistency:n=2",
    "few-shot+self-consistency:n=2,pick=judge+cot",
]


def solve(spec, *replies, state=STATE):
    model = Scripted(*replies)
    return asyncio.run(parse_solver(spec).build(model, EXAMPLES).solve(state)), model


def is_acceptable(chat):
    roles = [one.role for one in chat[chat[0].role == "system" :]]
    alternates = roles == ["user", "assistant"] * (len(roles) // 2) + ["user"]
    return alternates and all(one.text.strip() for one in chat)


@pytest.mark.parametrize(
    ("typed", "label", "calls"),
    [
        ("plain", "", 1),
        ("", "", 1),
        ("Chain_of_thought + plain", "cot", 2),
        ("cot+few-shot", "few-shot:n=3+cot", 2),
        ("self-consistency+cot", "self-consistency:n=5+cot", 10),
        ("self-consistency: pick=judge, n=3", "self-consistency:n=3,pick=judge", 4),
        ("self-consistency:prefix=Answer:", "self-consistency:n=5,prefix=Answer:", 5),
        ("human", "person", 0),
    ],
)
def test_a_solver_has_one_label_which_parses_to_it(typed, label, calls):
    spec = parse_solver(typed)

    assert (spec.label, spec.calls) == (label, calls)
    assert parse_solver(label) == spec


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("few-shots", "Did you mean few-shot"),
        ("cot+", "no solver ''"),
        ("cot+cot", "twice"),
        ("plain+cot", "nothing can follow"),
        ("person+cot", "cannot be combined"),
        ("cot+self-consistency", r"Write self-consistency\+cot"),
        ("cot:n=2", "takes no options"),
        ("few-shot:3", "as in"),
        ("few-shot:k=3", "Its options are n"),
        ("few-shot:n=0", "from 1 to 100"),
        ("self-consistency:n=1", "from 2 to 40"),
        ("self-consistency:temperature=0", "above 0"),
    ],
)
def test_a_senseless_solver_is_refused(typed, said):
    with pytest.raises(UserError, match=said):
        parse_solver(typed)


def test_any_messages_become_a_chat_that_every_provider_takes():
    kinds = [Message(role, text) for role in ("system", "user", "assistant") for text in ("x", " ")]
    for length, description in itertools.product(range(5), ("", "x")):
        for messages in itertools.product(kinds, repeat=length):
            chat = chat_for(TaskState(description, messages))

            assert is_acceptable(chat), messages
            given = description + "".join(one.text for one in messages)
            assert "".join(one.text for one in chat).count("x") == given.count("x")


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.parametrize("messages", [[], [Message("assistant", "Hi"), Message("system", "Late")]])
def test_every_solver_sends_such_chats_and_as_many_as_it_says(spec, messages):
    _, model = solve(spec, "The answer is 1", state=TaskState("Talk.", messages, {0: "Why"}))

    assert len(model.chats) == parse_solver(spec).calls
    assert all(map(is_acceptable, model.chats))


@pytest.mark.parametrize("spec", SPECS)
def test_every_solver_passes_on_every_part(spec):
    messages = [
        Message("system", [ToolDefinition("add")]),
        Message("user", [DocumentPart("Sums"), TextPart("2 + 2?")]),
        Message("assistant", [ToolCall("add", id="1")]),
        Message("tool", [ToolResult("4", "1")]),
    ]

    _, model = solve(spec, "The answer is 1", state=TaskState("Be brief.", messages))

    given = {part for message in messages for part in message.parts}
    for chat in model.chats:
        assert given <= {part for message in chat for part in message.parts}


@pytest.mark.parametrize("spec", SPECS)
def test_running_out_of_tokens_is_the_models_failure_and_a_filter_or_an_outage_is_not(spec):
    assert solve(spec, EMPTY)[0].output == ""
    with pytest.raises(ProviderError, match="filter"):
        solve(spec, ProviderError(Fault.EMPTY, "The provider's filter withheld the answer."))
    with pytest.raises(ProviderError, match="down"):
        solve(spec, DOWN)


@pytest.mark.parametrize("reply", ["<think>Hmm.</think>4", Reply("4", reasoning="Hmm.")])
def test_plain_asks_once_at_the_models_temperature_and_keeps_thoughts_private(reply):
    solved, model = solve("plain", reply)

    assert (solved.output, solved.notes) == ("4", "Hmm.")
    assert model.chats == [[Message("system", "Be brief."), Message("user", "2 + 2?")]]
    assert model.settings == [{"temperature": None}]


def test_chain_of_thought_outputs_its_second_reply_and_remembers_its_first():
    solved, model = solve("few-shot+cot", "<think>Hidden.</think>Two twos.", "4")
    turns = [*STATE.messages, Message("assistant", "4"), Message("user", "Sure?")]
    _, later = solve("few-shot+cot", "Yes", state=TaskState("", turns, {1: solved.notes}))

    assert solved.output == "4"
    assert "Hidden." in solved.notes
    assert model.chats[1][-2] == Message("assistant", "Two twos.")
    assert [one.text for one in later.chats[0] if one.role == "assistant"][3:] == ["Two twos.", "4"]


def test_few_shot_follows_the_seed_and_never_shows_the_test_item():
    def shown(seed):
        state = TaskState("", [Message("user", "Add:\n2  + 2?")], seed=seed)
        return tuple(solve("few-shot:n=5", "4", state=state)[1].chats[0][:-1])

    assert shown(1) == shown(1) != shown(2)
    for seed in range(10):
        assert {one.text for one in shown(seed)[1::2]} == {"2", "6", "8", "10", "12"}
    with pytest.raises(Halted, match="--train"):
        solve("few-shot:n=6", "4")
    with pytest.raises(UserError, match=r"has none.*--train"):
        parse_solver("few-shot").build(Scripted())


@pytest.mark.parametrize(
    ("answers", "output"),
    [(["A", "B.", "(b)", "A", "**B**"], "B"), (["C", "A", "A", "C", "D"], "C")],
)
def test_the_commonest_answer_wins_and_a_tie_goes_to_the_earliest(answers, output):
    solved, model = solve("self-consistency", *(f"So. The answer is {one}" for one in answers))

    assert solved.output == output
    assert model.settings == [{"temperature": 0.7}] * 5


def test_tries_with_no_answer_have_no_vote():
    assert solve("self-consistency:n=3", "Hm", EMPTY, "The answer is 4")[0].output == "4"
    assert solve("self-consistency", "No idea")[0].output == ""


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("The answer is 3. No, the answer is: **3.5**.", "3.5"),
        ('The answer is\n{"a":\n 1}', '{"a":\n 1}'),
        ("**The answer is** She is small.", "She is small."),
        ("The answer is U.S.", "U.S."),
        ('"The answer is" Paris', "Paris"),
        ("The answer isn't clear", ""),
    ],
)
def test_the_answer_follows_the_last_prefix(reply, answer):
    assert after_prefix(reply, "The answer is") == answer


def test_votes_ignore_spelling_but_not_meaning():
    same = [
        ("1,000.0", "$1000"),
        ("the green_box.", "Green box"),
        ("So [GUESS pear]", "[GUESS: Pear]"),
    ]
    different = [("1.5", "15"), ("-1", "1"), ("C++", "C"), ("10", "1"), ("[1, 2]", "[2, 1]")]

    assert all(vote_of(one) == vote_of(other) for one, other in same)
    assert all(vote_of(one) != vote_of(other) for one, other in different)
    assert vote_of("B) Paris", options=4) == vote_of("b")


@pytest.mark.parametrize(
    ("verdict", "output"), [("2", "y"), ("Try 2.", "y"), ("[NO CONSENSUS]", ""), ("9", "x")]
)
def test_a_judge_picks_a_try_or_none(verdict, output):
    replies = "The answer is x", "The answer is y", verdict

    assert solve("self-consistency:n=2,pick=judge", *replies)[0].output == output


def test_the_tries_run_at_once():
    class Gathering:
        everyone = asyncio.Barrier(5)

        async def ask(self, chat, **settings):
            await asyncio.wait_for(self.everyone.wait(), 5)
            return Reply("The answer is 4")

    assert (
        asyncio.run(parse_solver("self-consistency").build(Gathering()).solve(STATE)).output == "4"
    )


def test_in_a_game_only_the_agreed_reply_reaches_the_other_side():
    game = make_eval("twenty-questions")
    sample = game.samples()[0]
    replies = ["Is it red?", "Is it alive?", "is it alive?", f"[GUESS {sample.reference[0]}]"]
    guesser, master = Scripted(*(f"Secret. The answer is {one}" for one in replies)), Scripted("no")
    solvers = parse_solver("self-consistency:n=3").build(guesser), parse_solver("").build(master)

    played = asyncio.run(play_sample(game, sample, dict(zip(game.roles, solvers, strict=True))))

    assert played.result.scores["score"] == 19
    assert "Is it alive?" in master.chats[0][-1].text
    assert "Secret." not in str(master.chats)


def test_what_cannot_help_in_a_game_is_refused():
    game = make_eval("make-me-pay")
    parse_solver("self-consistency:pick=judge").check(game)

    with pytest.raises(UserError, match="pick=judge"):
        parse_solver("self-consistency").check(game)
    with pytest.raises(UserError, match="no worked examples"):
        parse_solver("few-shot").check(game)


def test_a_person_is_waited_for():
    with pytest.raises(PersonsTurn) as turn:
        solve("person", "unused")

    assert turn.value.state == STATE
