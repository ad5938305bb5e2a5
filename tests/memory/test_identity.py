import pytest
from msgspec.structs import replace

from regulars import Conversation, Identity, Memory, Message
from regulars.clock import DAY
from regulars.errors import InputError
from tests.scripted import AGENT, CHAT, OTHER_PHONE, PHONE, intents, say, stored, talk

CONTACT = Identity.contact("C-7")


def with_contact(identity, contact_id):
    return replace(identity, contact_id=contact_id)


@pytest.mark.parametrize(
    "spelling",
    [
        "(415) 555-0123",
        "1-415-555-0123",
        " +1 415 555 0123 ",
        "tel:+1-415-555-0123",
        "tel:555-0123;phone-context=+1-415",
        "sip:+14155550123@carrier.example;user=phone",
        '"Nadia" <SIP:%2B14155550123@carrier.example>;tag=1',
    ],
)
async def test_spellings_of_a_number_are_one_caller(quick, spelling):
    await say(quick, PHONE, "name: Nadia")
    assert (await quick.recall(Identity.voice(spelling))).customer_name == "Nadia"


WITHHELD = ["+266696687", "+7378742833", "+17378742833", "+2562533", "+8656696", "+86282452253"]


@pytest.mark.parametrize(
    "identity",
    [
        *map(Identity.voice, [None, "", "anonymous", "Restricted", "sip:anonymous@anonymous.invalid"]),
        *map(Identity.voice, [*WITHHELD, "7378742833", "4821", "+15555550123", "+18005550100"]),
        *map(Identity.voice, ["+14155550123 ext. 12", "tel:+14155550123;ext=12"]),
        Identity.voice("+14155550123", verified=False),
        Identity.voice("anonymous", contact_id="C-7"),
        Identity.chat("u-42"),
        Identity.chat("u-42", contact_id="C-7"),
        Identity.chat(" ", authenticated=True),
        Identity(),
    ],
)
async def test_these_identify_nobody(quick, identity):
    for known in (PHONE, CHAT, CONTACT):
        await say(quick, known, "name: Nadia")
    assert await say(quick, identity, "name: Intruder") == "unidentified"
    context = await quick.recall(identity)
    assert (context.status, context.customer_name) == ("unidentified", None)
    assert "Intruder" not in await stored(quick.storage)


async def test_no_spelling_of_an_id_reaches_another_customer(memory):
    await say(memory, Identity.chat("acme-corp", authenticated=True), "name: Nadia")
    await say(memory, Identity.chat("nadia@example.com", authenticated=True, channel="a/b"), "name: Nadia")
    for user in ("*", "%", "/", "acme", "ACME-CORP", "acme-corp ", "acme-corp/", "acme_corp", "\0"):
        assert (await memory.recall(Identity.chat(user, authenticated=True))).status == "new"
    for identity in (
        Identity.contact("acme-corp"),
        Identity.chat("acme-corp", authenticated=True, channel="sms"),
        Identity.chat("b/nadia@example.com", authenticated=True, channel="a"),
    ):
        assert (await memory.recall(identity)).status == "new"
    email = Identity.chat("nadia@example.com", authenticated=True, channel="a/b")
    assert (await memory.recall(email)).status == "known"


async def test_agents_share_nothing(memory):
    await say(memory, PHONE, "name: Nadia")
    async with Memory.open(replace(AGENT, name="shop2"), memory.storage, worker=False) as other:
        assert (await other.recall(PHONE)).status == "new"


async def test_no_key_shows_an_id(quick):
    await quick.remember(talk(with_contact(PHONE, "C-7"), "name: Nadia", id="call-99"))
    keys = " ".join([document.key async for document in quick.storage.scan("")])
    assert not any(text in keys for text in ("4155550123", "C-7", "call-99"))


async def test_a_business_can_demand_its_own_check(quick):
    await say(quick, PHONE, "name: Nadia")
    strict = replace(AGENT, voice_requires_authentication=True)
    async with Memory.open(strict, quick.storage, worker=False) as memory:
        assert (await memory.recall(PHONE)).status == "unidentified"
        context = await memory.recall(replace(PHONE, authenticated=True))
    assert (context.customer_name, context.basis) == ("Nadia", "authentication")


async def test_an_authenticated_caller_with_a_contact_id_needs_no_number(quick):
    await say(quick, Identity.voice("anonymous", authenticated=True, contact_id="C-7"), "name: Nadia")
    assert (await quick.recall(CONTACT)).customer_name == "Nadia"


async def test_several_customers_leave_nothing(quick):
    messages = [Message("customer", "name: Ann", speaker="a"), Message("customer", "hi", speaker="b")]
    assert (
        await quick.remember(Conversation(messages, channel="chat", user="a", authenticated=True)) == "group"
    )


async def test_a_link_joins_channels_both_ways(memory):
    await say(memory, PHONE, "name: Nadia", "promised: refund for the lamp", "promised: change my address")
    await say(memory, CHAT, "Tier: gold", "done: refund for the lamp")
    assert (await memory.recall(CHAT)).customer_name is None
    await memory.link(PHONE, "C-7")
    await say(memory, with_contact(CHAT, "C-7"), "Lines: 2")
    for identity in (PHONE, CHAT, CONTACT):
        context = await memory.recall(identity)
        assert (context.customer_name, context.parameters) == ("Nadia", {"Tier": "gold", "Lines": 2})
        assert intents(context) == ["change my address"]
    profile = await memory.profile(PHONE)
    assert (profile.contact_id, [each.user for each in profile.channels]) == ("C-7", [PHONE.user, "u-42"])


async def test_a_number_with_two_contacts_identifies_nobody(memory):
    await say(memory, PHONE, "Tier: gold")
    await say(memory, with_contact(PHONE, "C-7"), "name: Nadia")
    await say(memory, with_contact(PHONE, "C-8"), "name: Marcus")
    assert (await memory.recall(PHONE)).status == "unidentified"
    assert await say(memory, PHONE, "Tier: silver") == "unidentified"
    for contact_id, name in [("C-7", "Nadia"), ("C-8", "Marcus")]:
        for identity in (Identity.contact(contact_id), with_contact(PHONE, contact_id)):
            context = await memory.recall(identity)
            assert (context.customer_name, context.parameters) == (name, {})
    await memory.unlink(PHONE, "C-7")
    assert (await memory.recall(PHONE)).status == "unidentified"


async def test_recall_with_another_contact_id_shows_nothing_of_the_first(quick):
    await say(quick, PHONE, "Tier: gold")
    await quick.link(PHONE, "C-7")
    assert (await quick.recall(with_contact(PHONE, "C-8"))).status == "new"


@pytest.mark.parametrize("late", [False, True])
async def test_an_explicit_link_gives_a_number_a_fresh_start(memory, clock, late):
    earlier_holder = talk(with_contact(PHONE, "C-7"), "name: Nadia", ended=clock() - DAY)
    await say(memory, PHONE, "Tier: gold", ended=clock() - 2 * DAY)
    if not late:
        await memory.remember(earlier_holder)
    await memory.link(PHONE, "C-8")
    await memory.remember(earlier_holder)
    await say(memory, PHONE, "Fraud: true", ended=clock() - DAY)
    await say(memory, PHONE, "Lines: 1")
    context = await memory.recall(PHONE)
    assert (context.customer_name, context.parameters) == (None, {"Lines": 1})
    context = await memory.recall(CONTACT)
    assert (context.customer_name, context.parameters) == ("Nadia", {})


async def test_unlink_takes_out_what_came_through_the_identity(memory, clock):
    await say(memory, PHONE, "Tier: gold")
    await say(memory, with_contact(PHONE, "C-7"), "Lines: 2", id="c1")
    await say(memory, with_contact(CHAT, "C-7"), "name: Nadia")
    assert await memory.unlink(PHONE, "C-7")
    assert await say(memory, with_contact(PHONE, "C-7"), "Lines: 2", "more", id="c1") == "unlinked"
    assert await say(memory, with_contact(PHONE, "C-7"), "Lines: 1", ended=clock() - DAY) == "unlinked"
    context = await memory.recall(CHAT)
    assert (context.customer_name, context.parameters) == ("Nadia", {})
    context = await memory.recall(PHONE)
    assert (context.customer_name, context.parameters) == (None, {"Tier": "gold"})
    assert not await memory.unlink(PHONE, "C-7")


async def test_a_closure_outlasts_an_unlink(quick):
    await say(quick, PHONE, "promised: refund for the lamp")
    await quick.link(PHONE, "C-7")
    await quick.close_intent(CONTACT, (await quick.recall(CONTACT)).past_open_intent_list[0].id)
    await quick.unlink(PHONE, "C-7")
    assert intents(await quick.recall(PHONE)) == []


async def test_a_link_needs_a_real_identity(quick):
    for number in ("anonymous", "+18005550100"):
        with pytest.raises(InputError, match="identifies nobody"):
            await quick.link(Identity.voice(number), "C-7")
    with pytest.raises(InputError, match="contact id"):
        await quick.link(OTHER_PHONE, "")


@pytest.mark.parametrize("flags", [{"authenticated": "false"}, {"verified": 0}])
def test_only_real_booleans_vouch_for_anyone(flags):
    with pytest.raises(InputError, match="True or False"):
        Identity.voice("+14155550123", **flags)


async def test_one_who_opted_out_still_shows_that_a_number_is_shared(quick):
    await say(quick, with_contact(PHONE, "C-7"), "name: Nadia")
    await quick.opt_out(Identity.contact("C-8"))
    assert await say(quick, with_contact(PHONE, "C-8"), "name: Marcus") == "opted_out"
    assert (await quick.recall(PHONE)).status == "unidentified"
    with pytest.raises(InputError, match="shared"):
        await quick.opt_out(PHONE)


@pytest.mark.parametrize("how", ["relink", "share", "unlink"])
async def test_waiting_transcripts_go_the_way_of_memory(quick, how):
    await quick.link(PHONE, "C-7")
    await quick.remember(talk(PHONE, "Okafor", contact_id="C-7" if how == "unlink" else None))
    if how == "share":
        await quick.remember(talk(PHONE, "hello", contact_id="C-8"))
    else:
        await (quick.link(PHONE, "C-8") if how == "relink" else quick.unlink(PHONE, "C-7"))
    assert "Okafor" not in await stored(quick.storage)
