import asyncio
import re
import subprocess
import sys

import pytest

from regulars.errors import ConfigError, InputError, NotFoundError, StateError, StorageError, TooLargeError
from regulars.state import Activity, AgentApplication
from regulars.state.transaction import DELIVERIES_KEPT
from regulars.storage import Delete, open_storage
from regulars.storage.keys import user_state_prefix
from regulars.testing import Chat
from tests.state.turns import Scripted, snapshot


def saying(text):
    async def handler(turn, state):
        await turn.send(text.format(turn=turn))

    return handler


def counting(app):
    @app.route(lambda turn, state: True)
    async def count(turn, state):
        state.conversation["n"] = state.conversation.get("n", 0) + 1
        await turn.send(str(state.conversation["n"]))

    return app


def fill(state):
    for bucket in (state.user, state.conversation, state.private):
        bucket["n"] = bucket.get("n", 0) + 1


async def test_routes(app):
    async def is_shouting(turn, state):
        return turn.text.isupper()

    app.message()(saying("any"))
    app.message("help", "?")(saying("help"))
    app.message(re.compile(r"order (\d+)"))(saying("order {turn.match[1]}"))
    app.route(is_shouting)(saying("shout"))
    app.activity("event")(saying("event"))
    app.activity("event", name="rated")(saying("rated {turn.activity.value}"))
    chat = Chat(app)
    for text, expected in {
        " HELP ": "help",
        "my order 7": "order 7",
        "NO": "shout",
        "help me": "any",
    }.items():
        assert await chat.say(text) == [expected]
    assert [reply.text for reply in await chat.send("event", name="rated", value=5)] == ["rated 5"]
    assert [reply.text for reply in await chat.send("event", name="other", text="help")] == ["event"]
    assert await chat.send("typing") == []


async def test_only_the_agents_own_mention_is_left_out(app):
    app.message()(saying("{turn.text}"))
    entities = [
        {"type": "mention", "mentioned": {"id": id}, "text": f"<at>{id}</at>"} for id in (app.name, "bob")
    ]
    assert await Chat(app).say(f"<at>{app.name}</at> ask <at>bob</at>", entities=entities) == [
        "ask <at>bob</at>"
    ]


def test_a_route_that_could_never_run_is_refused(app):
    with pytest.raises(ConfigError, match=re.escape("@app.message()")):
        app.message(saying("no parentheses"))
    app.message()(saying("first"))
    with pytest.raises(ConfigError, match="never run"):
        app.message()(saying("second"))


async def test_hooks_surround_the_handler_and_their_changes_are_saved(app):
    @app.before_turn
    async def before(turn, state):
        state.user["before"] = turn.text
        return turn.text != "stop"

    @app.after_turn
    async def after(turn, state):
        state.user["after"] = turn.replies[0].text

    app.message()(saying("handled {turn.text}"))
    chat = Chat(app)
    assert await chat.say("go") == ["handled go"]
    assert await chat.say("stop") == []
    assert await app.state.get("test/users/user") == {"before": "stop", "after": "handled go"}


async def test_an_error_hook_answers_in_place_of_the_exception(app, storage):
    @app.message()
    async def fail(turn, state):
        state.user["n"] = 1
        raise RuntimeError("card 4111")

    @app.on_error
    async def apologise(turn, error):
        await turn.send(f"Sorry: {type(error).__name__}")

    assert await Chat(app).say("hi") == ["Sorry: RuntimeError"]
    assert await snapshot(storage) == {}


async def test_replies_are_addressed_and_streamed_and_unknown_fields_survive(app):
    streamed = []

    async def stream(reply):
        streamed.append(reply)

    @app.message()
    async def echo(turn, state):
        await turn.send({"text": "one", "x-trace": turn.activity["x-trace"]})
        assert len(streamed) == 1

    fields = Chat(app).activity(text="hi", **{"x-trace": {"a": [None]}}).to_dict()
    fields["from"]["aadObjectId"] = "1"
    activity = Activity.from_dict(fields)
    assert activity.to_dict() == fields
    assert await app.process(activity, send=stream) == streamed
    assert streamed[0].to_dict() == {
        "type": "message",
        "text": "one",
        "x-trace": {"a": [None]},
        "channelId": "test",
        "conversation": fields["conversation"],
        "from": fields["recipient"],
        "recipient": fields["from"],
        "replyToId": fields["id"],
    }


@pytest.mark.parametrize(
    ("fields", "error", "named"),
    [
        ({"channelId": None}, InputError, "channelId"),
        ({"conversation": {}}, InputError, "conversation.id"),
        ({"from": {"id": ""}}, InputError, "from.id"),
        ({"from": {"id": 7}}, InputError, "from.id"),
        ({"from": "ada"}, InputError, "from"),
        ({"from": {"id": "\ud800"}}, InputError, "Unicode"),
        ({"from": {"id": "é" * 501}}, TooLargeError, "from.id"),
        ({"text": ["hi"]}, InputError, "text"),
    ],
)
async def test_a_bad_activity_is_named(app, fields, error, named):
    with pytest.raises(error, match=named):
        await Chat(counting(app)).send("message", **fields)


async def test_an_unreachable_store_runs_no_handler(sqlite_url):
    runs = []
    with pytest.raises(StorageError, match="not open"):
        await Scripted(open_storage(sqlite_url)).turn(runs.append)
    assert runs == []


async def test_a_redelivery_runs_no_handler_in_any_process(any_storage):
    app = counting(AgentApplication(any_storage))
    chat = Chat(app)
    first = chat.activity(text="refund")
    assert len(await app.process(first)) == 1
    assert await chat.say("again") == ["2"]
    assert await counting(AgentApplication(any_storage)).process(first) == []
    assert await chat.say("again") == ["3"]


async def test_a_redelivery_hook_can_repeat_an_answer(app):
    @counting(app).on_redelivery
    async def repeat(turn, state):
        await turn.send(f"still {state.conversation['n']}")

    chat = Chat(app)
    assert [await chat.say("hi", id="1") for _ in range(3)] == [["1"], ["still 1"], ["still 1"]]


async def test_what_only_looks_like_a_redelivery_is_handled(app):
    chat = Chat(counting(app), conversation="c1")
    await chat.say("hi", id="1")
    await Chat(app, user="bob", conversation="c1").say("hi", id="1")
    for _ in range(2):
        await chat.say("hi", id=None)
    for timestamp in ("10:00", "10:01", "10:01"):
        await chat.send("messageUpdate", id="1", timestamp=timestamp)
    assert await app.state.get("test/conversations/c1#n") == 6


async def test_a_failed_turn_runs_again_when_redelivered(storage):
    app = Scripted(storage)
    with pytest.raises(ZeroDivisionError):
        await app.turn(lambda state: 1 / 0, id="1")
    assert await app.turn(lambda state: "ran", id="1") == "ran"


async def test_the_record_of_deliveries_is_bounded_and_expires(app, storage, clock):
    chat = Chat(app)
    app.message()(saying("ran"))
    for number in range(DELIVERIES_KEPT + 1):
        await chat.say("hi", id=str(number))
    assert await chat.say("hi", id="1") == []
    assert await chat.say("hi", id="0") == ["ran"]
    clock.advance(days=7, hours=1)
    assert await snapshot(storage) == {}


async def test_delete_user_data_erases_that_users_buckets_in_every_conversation(any_storage):
    app = Scripted(any_storage)
    for user, conversation in [("ada", "c1"), ("ada", "c2"), ("adam", "c1")]:
        await app.turn(fill, user=user, conversation=conversation)

    @app.activity("deleteUserData")
    async def last_look(turn, state):
        await turn.send(str(state.user["n"]))
        fill(state)

    replies = await Chat(app, user="ada", conversation="c1", channel="web").send("deleteUserData")
    assert [reply.text for reply in replies] == ["2"]
    assert {key async for key in app.state.list()} == {
        "web/conversations/c1",
        "web/conversations/c2",
        "web/users/adam",
        "web/conversations/c1/users/adam",
    }


@pytest.mark.parametrize("bucket", ["user", "private"])
async def test_a_turn_in_flight_does_not_bring_erased_state_back(any_storage, bucket):
    app, prefix = Scripted(any_storage), user_state_prefix("default", "web", "ada")
    await app.turn(lambda state: state.user.update(name="Ada"))
    finish = await app.hold(lambda state: getattr(state, bucket).update(copy=state.user["name"]))
    await any_storage.commit([Delete(document.key) async for document in any_storage.scan(prefix)])
    with pytest.raises(StateError, match="erased"):
        await finish()
    assert [document async for document in any_storage.scan(prefix)] == []


async def test_buckets_are_listed_shown_and_deleted_from_outside(any_storage):
    app = Scripted(any_storage)
    await app.turn(fill, user="a/b")
    await app.turn(lambda state: state.user.update({"x#y": 0}), user="a/b")
    listed = [key async for key in app.state.list("web/conversations/c1/")]
    assert listed == ["web/conversations/c1/users/a%2Fb"]
    await app.state.delete("web/users/a%2Fb#x#y")
    assert await app.state.get("web/users/a%2Fb") == {"n": 1}
    await app.state.delete(listed[0])
    for missing in (listed[0], "web/users/a%2Fb#x#y", "web/conversations/c1#delivered"):
        with pytest.raises(NotFoundError):
            await app.state.get(missing)


def test_importing_state_loads_nothing_heavy():
    heavy = "{'numpy', 'phonenumbers', 'pydantic', 'sqlite3', 'ctranslate2'}"
    check = f"import sys, regulars.state; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"


async def test_a_turn_is_saved_though_the_record_of_deliveries_expires_under_it(storage, clock):
    app = Scripted(storage)
    await app.turn(fill)
    clock.advance(days=7, minutes=-1)
    await app.turn(lambda state: (fill(state), clock.advance(days=1)))
    assert await app.state.get("web/users/ada#n") == 2


async def test_expired_buckets_are_deleted_without_anyone_asking(storage, clock, monkeypatch):
    monkeypatch.setattr("regulars.storage.contract._PURGE_SECONDS", 0.01)
    await Scripted(storage, expires_after={"user": 60}).turn(lambda state: state.user.update(n=1))
    clock.advance(minutes=1)
    await asyncio.sleep(0.1)
    clock.advance(minutes=-1)  # what had only expired would now show again
    assert not any("/users/" in key for key in await snapshot(storage))


async def test_a_short_program_deletes_expired_buckets_as_it_ends(sqlite_url, clock, tmp_path):
    for user in ("Nadia", "Omar"):
        async with open_storage(sqlite_url, clock=clock) as storage:
            app = Scripted(storage, expires_after={"user": 60})
            await app.turn(lambda state, user=user: state.user.update(name=user), user=user[0])
        clock.advance(minutes=1)
    on_disk = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert (b"Nadia" in on_disk, b"Omar" in on_disk) == (False, True)
    assert asyncio.all_tasks() == {asyncio.current_task()}
