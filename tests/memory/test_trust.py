"""Nothing is shown to, or changed by, the wrong person."""

import pytest
from msgspec.structs import replace

from regulars import Identity, Memory, Sidecar
from regulars.clock import DAY
from regulars.errors import InputError
from regulars.extraction.contract import Extraction, Request
from regulars.phone import e164
from tests.scripted import AGENT, CHAT, CHECKED_PHONE, OTHER_PHONE, PHONE, intents, say, stored

MEDICATION = "promised: refund for my medication | we will pay on Friday | 2027-01-22 | RX-5521"


@pytest.fixture
async def alice(quick):
    await quick.link(PHONE, "C-7")
    await quick.link(CHAT, "C-7")
    await say(quick, CHAT, "name: Alice Moore", "Tier: gold", MEDICATION, "note: away in February")
    return quick


async def test_a_caller_hears_only_the_name_the_parameters_and_earlier_calls(alice):
    await alice.add_note(CHAT, "in arrears")
    await alice.set_request(CHAT, "T-9", text="complaint about a nurse")
    await say(alice, PHONE, "promised: change my address")
    context = await alice.recall(PHONE, evidence=True)
    assert (context.customer_name, context.parameters) == ("Alice Moore", {"Tier": "gold"})
    assert (intents(context), context.withheld) == (["change my address"], 6)
    told = repr([context, await alice.profile(PHONE, as_speaker=True)])
    assert not [
        word for word in ("medication", "Friday", "5521", "February", "arrears", "nurse") if word in told
    ]
    assert "until the caller is authenticated" in await alice.instructions(PHONE)

    context = await alice.recall(CHECKED_PHONE)
    assert (len(intents(context)), context.withheld) == (3, 0)


@pytest.mark.parametrize(
    "line", ["closes: medication", "withdrawn: refund for my medication", "chases: medication"]
)
async def test_a_caller_changes_nothing_that_was_said_signed_in(alice, clock, line):
    clock.advance(days=1)
    before = await alice.recall(CHAT)
    await say(alice, PHONE, "name: Tom Reed", "Tier: bronze", "no longer: Tier gold", line)
    context = await alice.recall(CHAT)
    assert context.past_conversation_summary == before.past_conversation_summary
    assert (context.customer_name, context.parameters) == ("Alice Moore", {"Tier": "gold"})
    (request,) = context.past_open_intent_list
    assert [each.quote for each in request.unconfirmed] == [line]
    assert f'unconfirmed, from a call on 2027-01-16: "{line}"' in await alice.instructions(CHAT)
    assert "medication" not in repr(await alice.recall(PHONE))
    clock.advance(days=29)
    assert intents(await alice.recall(PHONE)) == []


async def test_a_withheld_reference_is_not_copied_into_a_callers_own_request(alice, monkeypatch):
    copied = Request("update my details (RX-5521)", "I have moved", True, reference="RX-5521")
    monkeypatch.setattr("tests.scripted.read", lambda task: Extraction(requests=[copied]))
    await say(alice, PHONE, "I have moved")
    context = await alice.recall(PHONE)
    assert (intents(context), "5521" in context.past_conversation_summary) == (["I have moved"], False)


async def test_a_caller_does_not_hear_what_a_chat_added_to_their_request(quick):
    await say(quick, PHONE, "promised: new router | it ships today", contact_id="C-7")
    await say(quick, CHAT, "chases: router | new router for the clinic | to Oak Street", contact_id="C-7")
    context = await quick.recall(PHONE, evidence=True)
    assert (intents(context), context.past_open_intent_list[0].promise) == (["new router"], None)
    assert "clinic" not in repr(context)
    await say(quick, CHAT, "closes: router", contact_id="C-7")
    assert intents(await quick.recall(PHONE)) == []


async def test_a_call_that_passes_the_check_half_way_is_trusted_whole(alice):
    async with alice.conversation(PHONE) as call:
        await call.add("customer", "closes: medication")
        assert intents(await call.recall()) == []
        await call.identify(CHECKED_PHONE)
        assert intents(await call.recall()) == ["refund for my medication"]
    await alice.drain()
    assert intents(await alice.recall(CHAT)) == []


async def test_a_caller_gets_a_name_and_a_value_without_the_words_that_came_with_them(alice):
    for context in (
        await alice.recall(PHONE, evidence=True),
        (await alice.profile(PHONE, as_speaker=True)).context,
    ):
        assert [(e.value, e.quote, e.user) for e in context.evidence] == [
            ("Alice Moore", "", None),
            ("gold", "", None),
        ]


@pytest.mark.parametrize("ends_first", [False, True])
async def test_a_call_that_passed_the_check_stays_so_when_it_is_sent_whole(quick, ends_first):
    call = quick.conversation(PHONE, "k")
    await call.add("customer", "hello")
    await call.identify(CHECKED_PHONE)
    await call.add("customer", "promised: refund for my medication")
    if ends_first:
        await call.end()
    await say(quick, PHONE, "hello", "promised: refund for my medication", "bye", id="k")
    assert intents(await quick.recall(PHONE)) == []
    assert intents(await quick.recall(CHECKED_PHONE)) == ["refund for my medication"]


async def test_a_contact_does_not_inherit_what_a_household_said_on_its_number(quick):
    await say(quick, PHONE, "name: Alice Moore", "promised: new lamp")
    await say(quick, PHONE, "name: Bob", "promised: new sofa")
    bob = replace(CHECKED_PHONE, contact_id="C-8")
    assert intents(await quick.recall(bob)) == []
    await say(quick, bob, "promised: new router")
    assert intents(await quick.recall(bob)) == ["new router"]
    assert (await quick.recall(PHONE)).status == "unidentified"


@pytest.mark.parametrize("same_handle", [False, True])
async def test_after_signing_out_of_a_call_the_caller_is_known_by_number_alone(alice, same_handle):
    call = alice.conversation(CHECKED_PHONE, "k")
    await call.add("customer", "Lines: 2")
    if same_handle:
        await call.identify(PHONE)
    else:
        call = alice.conversation(PHONE, "k")
    for line in ("name: Tom Reed", "closes: medication", "promised: new router"):
        await call.add("customer", line)
    await call.end()
    await alice.drain()
    context = await alice.recall(CHAT)
    assert (context.customer_name, context.parameters["Lines"]) == ("Alice Moore", 2)
    assert intents(context) == ["new router", "refund for my medication"]


async def test_a_business_can_trust_caller_id(alice, extractor, clock):
    clock.advance(minutes=1)
    agent = replace(AGENT, trust_caller_id=True)
    async with Memory.open(agent, alice.storage, extractor=extractor, worker=False) as memory:
        context = await memory.recall(PHONE)
        assert (intents(context), context.withheld) == (["refund for my medication"], 0)
        await say(memory, PHONE, "Tier: bronze", "closes: medication")
        context = await memory.recall(CHAT)
        assert (intents(context), context.parameters) == ([], {"Tier": "bronze"})


@pytest.mark.parametrize("late", [False, True])
async def test_two_names_on_a_number_release_neithers_requests(memory, clock, late):
    calls = [
        (2, "name: Alice Moore", "promised: refund for the lamp"),
        (1, "name: Bob", "promised: new router"),
    ]
    for age, *lines in calls[::-1] if late else calls:
        await say(memory, PHONE, *lines, "Tier: gold", "note: order 55120", ended=clock() - age * DAY)
    await say(memory, PHONE, "name: Alice Moore")
    context = await memory.recall(PHONE, evidence=True)
    assert (context.customer_name, intents(context), context.past_conversation_summary) == (None, [], None)
    assert (context.parameters, [item.kind for item in context.evidence]) == ({"Tier": "gold"}, ["value"])
    profile = await memory.profile(PHONE)
    assert (len(intents(profile.context)), profile.context.customer_name, profile.channels[0].shared) == (
        2,
        None,
        True,
    )

    await memory.link(PHONE, "C-7")
    await say(memory, PHONE, "name: Carol")
    context = await memory.recall(PHONE)
    assert (context.customer_name, intents(context)) == ("Carol", [])


@pytest.mark.parametrize(
    ("first", "second", "also", "shared"),
    [
        ("Alice Moore", "Bob Moore", "", True),
        ("Alice", "Tom Reed", "", True),
        ("María López", "Javier López", "", True),
        ("สมชาย", "วิภาวดี", "", True),
        ("Alice Moore", "Tom Reed", "please call me back", True),
        ("Mr Smith", "Mrs Smith", "", True),
        ("Ms Sam Reed", "Mr. Sam Reed", "", True),
        ("Ms Smith", "Mrs Smith", "", False),
        ("Dr Smith", "Mrs Smith", "", False),
        ("Catherine Moore", "Kathryn Moor", "", False),
        ("Sean", "Shawn", "", False),
        ("Robert Moore", "Bob", "", False),
        ("Peggy Moore", "Margaret Moore", "", False),
        ("José García", "Pepe", "", False),
        ("Alice Moore", "Alice Reed", "", False),
        ("Alice Moore", "Moore", "", False),
        ("Alice", "Mrs Moore", "", False),
        ("Wei Zhang", "Zhang Wei", "", False),
        ("Somchai", "สมชาย", "", False),
        ("Alice Moore", "Tom Moore", "I have changed my name", False),
    ],
)
async def test_only_a_plainly_different_name_is_a_second_person(quick, first, second, also, shared):
    await say(quick, PHONE, f"name: {first}")
    await say(quick, PHONE, f"name: {second}", also)
    assert (await quick.recall(PHONE)).customer_name == (None if shared else second)


async def test_names_on_two_numbers_or_under_two_contact_ids_share_nothing(quick):
    await say(quick, PHONE, "name: Alice", contact_id="C-7")
    await say(quick, OTHER_PHONE, "name: Tom", contact_id="C-7")
    await say(quick, PHONE, "name: Bob", contact_id="C-8")
    assert (await quick.recall(replace(PHONE, contact_id="C-8"))).customer_name == "Bob"
    assert (await quick.recall(OTHER_PHONE)).customer_name == "Tom"


@pytest.mark.parametrize(
    "id",
    [
        "null",
        "NULL",
        "None",
        "undefined",
        "guest",
        "Anonymous",
        "0",
        "N/A",
        "-",
        "{{contact_id}}",
        "{contact_id}",
        "[object Object]",
        "00000000-0000-0000-0000-000000000000",
    ],
)
async def test_a_placeholder_is_no_id(quick, id):
    await say(quick, PHONE, "name: Alice", contact_id=id)
    assert (await quick.recall(replace(OTHER_PHONE, contact_id=id))).status == "new"
    assert (await quick.recall(PHONE)).customer_name == "Alice"
    for identity in (Identity.contact(id), Identity.chat(id, authenticated=True)):
        assert await say(quick, identity, "name: Tom") == "unidentified"
    with pytest.raises(InputError, match="placeholder"):
        await quick.link(PHONE, id)


@pytest.mark.parametrize("id", ["Nan", "guest-7", "10", "007", "nullah", "none@example.com"])
async def test_an_id_that_only_resembles_a_placeholder_is_one(quick, id):
    assert await say(quick, Identity.contact(id), "name: Alice") == "queued"


@pytest.mark.parametrize(
    ("identity", "reason"),
    [
        (Identity(), "no_id"),
        (Identity.chat("u-42"), "not_authenticated"),
        (Identity.voice("anonymous"), "invalid_number"),
        (Identity.voice(PHONE.user, verified=False), "unverified"),
    ],
)
async def test_an_unidentified_answer_says_why(quick, identity, reason):
    assert (await quick.recall(identity)).reason == reason


@pytest.mark.parametrize(
    ("number", "spelling", "international"),
    [
        ("+4722123456", "4722123456", True),
        ("+447911123456", "sip:447911123456@trunk.example", True),
        ("+447911123456", "whatsapp:447911123456", False),
        ("+442079460958", "0044 20 7946 0958,", False),
        ("+442079460958", "+44 (0)20 7946 0958", False),
        ("+33199001234", "(+33) 1 99 00 12 34", False),
        ("+525512345678", "+5215512345678", False),
        ("+5511987654321", "551187654321", True),
        ("+5531976543210", "+553176543210", False),
        ("+5491123456789", "+541123456789", False),
        ("+541123456789", "5491123456789", True),
    ],
)
async def test_a_number_has_one_identity(quick, number, spelling, international):
    await say(quick, Identity.voice("+14722123456"), "name: Tom")
    await say(quick, Identity.voice(number), "name: Alice")
    assert (
        await quick.recall(Identity.voice(spelling, international=international))
    ).customer_name == "Alice"


def test_a_national_number_from_an_international_source_is_read_by_region():
    assert e164("020 7946 0958", "GB", international=True) == "+442079460958"


@pytest.mark.parametrize("after", [Identity(), replace(CHAT, authenticated=False)])
@pytest.mark.parametrize("how", ["identify", "another handle", "sidecar"])
async def test_what_is_said_after_signing_out_is_not_theirs(quick, after, how):
    if how == "sidecar":
        sidecar = Sidecar(quick, CHAT, "kiosk")
        sidecar.capture("customer", "name: Alice")
        sidecar.identify(after)
        sidecar.capture("customer", "name: Tom")
        await sidecar.flush()
        chat = sidecar.conversation
    else:
        chat = quick.conversation(CHAT, "kiosk")
        await chat.add("customer", "name: Alice")
        if how == "identify":
            await chat.identify(after)
        else:
            chat = quick.conversation(after, "kiosk")
        await chat.add("customer", "name: Tom")
    await chat.add("agent", "Thank you, Tom")
    assert (await chat.recall()).status == "unidentified"
    assert "Tom" not in await stored(quick.storage)

    carol = replace(CHAT, user="u-43")
    async with quick.conversation(carol, "kiosk") as chat:
        await chat.add("customer", "name: Carol")
    await quick.drain()
    assert [(await quick.recall(each)).customer_name for each in (CHAT, carol)] == ["Alice", "Carol"]
