"""The application and people set memory right, with no conversation."""

import io
from datetime import date

import pytest
from msgspec.structs import replace

from regulars import Identity, Memory
from regulars.clock import DAY
from regulars.errors import InputError, NotFoundError
from regulars.memory import ContactReader
from tests.scripted import (
    AGENT,
    CHAT,
    CHECKED_PHONE,
    OTHER_PHONE,
    PHONE,
    TIER,
    actions,
    intents,
    say,
    stored,
    talk,
)

FRIDAY = date(2027, 1, 22)
CONTACT = Identity.contact("C-7")


async def items(memory, kind):
    return [item for item in (await memory.profile(CHAT)).context.evidence if item.kind == kind]


async def test_the_application_opens_updates_and_closes_by_its_own_reference(memory):
    async def outcome(**fields):
        return (await memory.set_request(CHAT, "T-1042", **fields)).outcome

    ticket = {"text": "new router", "promise": "it ships on Friday", "due": FRIDAY}
    assert await outcome(**ticket) == "opened"
    before = await stored(memory.storage, "memory/shop/customers/")
    assert await outcome(**ticket) == "unchanged"
    assert await stored(memory.storage, "memory/shop/customers/") == before

    assert await outcome(due=date(2027, 1, 25)) == "updated"
    (request,) = (await memory.recall(CHAT)).past_open_intent_list
    assert (request.text, request.promise, request.due.day) == ("new router", "it ships on Friday", 25)
    assert [await outcome(close=True), await outcome(close=True)] == ["closed", "unchanged"]
    assert intents(await memory.recall(CHAT)) == []
    assert await outcome(promise="we will send another") == "opened"
    assert [(r.id, r.due) for r in (await memory.recall(CHAT)).past_open_intent_list] == [(request.id, None)]


async def test_a_conversation_that_names_the_reference_concerns_that_request(quick):
    await quick.set_request(CHAT, "T-1042", text="new router")
    await say(quick, CHAT, "promised: the box never came | we will chase it || ticket t1042")
    (request,) = (await quick.recall(CHAT)).past_open_intent_list
    assert (request.text, request.promise) == ("new router", "we will chase it")
    await say(quick, CHAT, "done: about ticket T-1042")
    assert intents(await quick.recall(CHAT)) == []


@pytest.mark.parametrize("late", [False, True])
async def test_the_application_closes_what_a_conversation_opened(quick, clock, late):
    await quick.remember(talk(CHAT, "promised: refund for order 55120", ended=clock() - 60))
    if not late:
        await quick.drain()
    assert (await quick.set_request(CHAT, "55120", close=True)).outcome == ("unknown" if late else "closed")
    await quick.drain()
    assert intents(await quick.recall(CHAT)) == []


async def test_a_reference_that_two_requests_have_closes_neither_by_itself(quick):
    await say(quick, CHAT, "promised: refund for order 55120", "promised: invoice for order 55120")
    with pytest.raises(InputError, match="several open requests"):
        await quick.set_request(CHAT, "55120", close=True)
    await quick.set_request(CHAT, "55120", text="invoice", close=True)
    assert intents(await quick.recall(CHAT)) == ["refund for order 55120"]


@pytest.mark.parametrize(
    ("reference", "fields", "problem"),
    [
        ("T-1", {}, "needs its text"),
        ("#", {"text": "router"}, "a letter or a digit"),
        ("T-1", {"text": "x" * 121}, "at most 120"),
        ("T-1", {"text": " "}, "not empty"),
        ("T-1", {"text": "router", "due": "Friday"}, "must be a date"),
    ],
)
async def test_a_bad_request_is_refused(quick, reference, fields, problem):
    with pytest.raises(InputError, match=problem):
        await quick.set_request(CHAT, reference, **fields)


async def test_what_the_business_sets_holds_no_secret(quick):
    await quick.set_request(CHAT, "48213977", text="refund to 4111 1111 1111 1111", promise="the PIN is 4821")
    await quick.add_note(CHAT, "password is marmalade")
    assert not [s for s in ("4111", "is 4821", "marmalade") if s in repr(await quick.export(CHAT))]
    assert (await quick.recall(CHAT)).past_open_intent_list[0].reference == "48213977"


async def test_a_name_that_the_application_set_survives_a_misheard_one(quick, clock):
    await quick.correct(CHAT, "customerName", "Nadia Okafor")
    clock.advance(days=1)
    await say(quick, CHAT, "name: Nadya Oh")
    assert (await quick.recall(CHAT)).customer_name == "Nadia Okafor"


async def test_no_conversation_sets_a_parameter_that_is_the_applications(quick, extractor, clock):
    await say(quick, CHAT, "Tier: gold")
    clock.advance(minutes=1)
    agent = replace(AGENT, parameters=(replace(TIER, source="application"),))
    async with Memory.open(agent, quick.storage, extractor=extractor, worker=False) as memory:
        assert (await memory.recall(CHAT)).parameters == {}
        await say(memory, CHAT, "hello", parameters={"Tier": "silver"})
        await say(memory, CHAT, "Tier: bronze", "no longer: Tier silver")
        assert (await memory.recall(CHAT)).parameters == {"Tier": "silver"}
    assert extractor.tasks[-1].parameters == ()


SAID = ["name: Nadya", "Tier: gold", "Action: track", "promised: refund for the lamp", "note: prefers email"]


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("name", "Nadya", "Nadia"),
        ("value", "gold", "silver"),
        ("value", "track", "cancel"),
        ("request", "refund for the lamp", "exchange the lamp"),
        ("summary", "Refund for the lamp: still open.", "Wants her money back."),
        ("note", "prefers email", "prefers letters"),
    ],
)
@pytest.mark.parametrize("how", ["reword", "remove"])
async def test_any_item_is_reworded_or_removed_and_no_replay_undoes_it(memory, kind, old, new, how):
    await say(memory, CHAT, *SAID, id="c1", contact_id="C-7")
    before = [item.value for item in await items(memory, kind)]
    id = next(item.id for item in await items(memory, kind) if item.value == old)
    await (memory.reword(CHAT, id, new, by="human") if how == "reword" else memory.remove(CHAT, id))
    await say(memory, CHAT, *SAID, "and more", id="c1", contact_id="C-7")
    after = await items(memory, kind)
    assert [item.value for item in after] == [
        new if v == old else v for v in before if how == "reword" or v != old
    ]
    assert [item.source for item in after if item.value == new] == ["human"] * (how == "reword")
    if how == "remove" and kind != "summary":
        assert old not in await stored(memory.storage, "memory/shop/customers/")
        with pytest.raises(NotFoundError):
            await memory.remove(CHAT, id)


async def test_a_removed_request_leaves_no_quote_behind_its_reference(quick):
    await say(quick, CHAT, "promised: pregnancy test ||| order 55120")
    await quick.remove(CHAT, (await items(quick, "request"))[0].id)
    assert "pregnancy" not in await stored(quick.storage)


async def test_one_entry_among_many_is_edited_in_its_place(quick, clock):
    for age in (3, 2, 1):
        await say(quick, CHAT, "Action: track", ended=clock() - age * DAY)
    middle = (await items(quick, "value"))[1]
    await quick.reword(CHAT, middle.id, "track")
    assert (await items(quick, "value"))[1] == middle
    await quick.reword(CHAT, middle.id, "refund")
    assert actions(await quick.recall(CHAT)) == ["track", "refund", "track"]


async def test_a_reworded_request_keeps_its_words_and_a_reworded_summary_never_contradicts(quick):
    await say(quick, CHAT, "promised: refund")
    await quick.reword(CHAT, (await items(quick, "request"))[0].id, "lamp refund")
    await quick.reword(CHAT, (await items(quick, "summary"))[0].id, "Still waits for her refund.")
    await say(quick, CHAT, "chases: refund | lamp refund, urgently")
    assert intents(await quick.recall(CHAT)) == ["lamp refund"]
    await say(quick, CHAT, "closes: refund")
    assert {item.value for item in await items(quick, "summary")} == {"Lamp refund: settled."}


async def test_all_that_one_conversation_left_is_removed(memory, clock):
    await say(memory, CHAT, "promised: new kettle", "Action: refund", id="c0", contact_id="C-7")
    await say(memory, CHECKED_PHONE, *SAID, "closes: kettle", id="c1", contact_id="C-7")
    await say(memory, CHAT, "chases: lamp | any news", id="c2", contact_id="C-7")
    await memory.remember(talk(CHECKED_PHONE, *SAID, "and", "Nadya", id="c1", contact_id="C-7"))

    assert (await memory.forget_conversation(CONTACT, "c1")).held
    assert (
        await say(memory, CHECKED_PHONE, *SAID, "and", "yet", "more", id="c1", contact_id="C-7")
        == "forgotten"
    )
    context = await memory.recall(CHAT)
    assert (intents(context), actions(context), context.customer_name) == (
        ["any news", "new kettle"],
        ["refund"],
        None,
    )
    everything = await stored(memory.storage)
    assert not [words for words in ("Nadya", "gold", "for the lamp", "email") if words in everything]
    assert not (await memory.forget_conversation(CONTACT, "c1")).held


CRM = """\ufeffContact ID,Full name,Phone,Mobile,user:chat,Tier,fraud,Lines,Action,Note,Postcode
C-7,Nadia Okafor,(415) 555-0123,,u-42,Gold,no,0,track,"prefers email,
not calls",LS1

C-8,Tom Reed,202-555-0148,NULL,,NULL,,,,,
C-9,Ann Reed,202-555-0148,,,,,,,,
null,Nobody,,,,,,,,,
C-10,Bad Tier,,,,platinum,,,,,
C-11,Bad Phone,555,,,,,,,,
C-12,Short
C-13,Opted Out,,,,,,,,,
"""


async def test_a_crm_file_is_loaded_with_a_report_by_line(memory):
    await memory.opt_out(Identity.contact("C-13"))
    for _ in range(2):
        reader = ContactReader(io.StringIO(CRM), AGENT)
        rows = dict(reader)
        assert "2 cells" in str(rows.pop(10))
        outcomes = dict(zip(rows, map(str, await memory.load_contacts(list(rows.values()))), strict=True))
    assert reader.ignored == ["Postcode"]
    expected = {
        2: "loaded",
        5: "loaded",
        6: "loaded",
        7: "id is missing",
        8: "Tier takes",
        9: "nobody",
        11: "opted_out",
    }
    assert {line: words for line, words in expected.items() if words in outcomes[line]} == expected

    context = await memory.recall(CHAT)
    assert (context.customer_name, actions(context)) == ("Nadia Okafor", ["track"])
    assert [context.parameters[name] for name in ("Tier", "Fraud", "Lines")] == ["gold", False, 0]
    assert context.past_conversation_summary == "prefers email, not calls (2027-01-15)"
    assert (await memory.recall(PHONE)).customer_name == "Nadia Okafor"
    assert (await memory.recall(OTHER_PHONE)).reason == "shared"
    assert "Bad" not in await stored(memory.storage)


def test_a_crm_file_needs_its_id_column():
    with pytest.raises(InputError, match="contact_id"):
        ContactReader(["name;phone\n"], AGENT)


async def test_repeating_a_promise_keeps_its_due_date(quick):
    due = date(2099, 1, 9)
    await quick.set_request(CHAT, "T-1", text="new lamp", promise="ships", due=due)
    await quick.set_request(CHAT, "T-1", promise="ships")
    assert [request.due for request in (await quick.recall(CHAT)).past_open_intent_list] == [due]


@pytest.mark.parametrize("title", [[], ["sep=,\n"], ["Customers, March\n", "\n"]])
def test_a_title_is_passed_over_and_an_open_quote_costs_only_its_own_row(title):
    rows = ['E-1,"Ana\n', "E-2,Bo\n", 'E-3,"Cy\n', 'Lee"\n', 'E-4,"Di\n', "E-5,Ed\n"]
    read = ContactReader([*title, "contact_id,name\n", *rows], AGENT)
    found = [(line - len(title), getattr(row, "name", None)) for line, row in read]
    assert found == [(2, None), (3, "Bo"), (4, "Cy\nLee"), (6, None), (7, "Ed")]
