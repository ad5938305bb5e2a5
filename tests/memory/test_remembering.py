import pytest
from msgspec.structs import replace

from regulars import Memory, Message
from regulars.clock import DAY
from regulars.errors import InputError, NotFoundError
from tests.scripted import (
    ACTION,
    AGENT,
    CHAT,
    CHECKED_PHONE,
    LINES,
    PHONE,
    TIER,
    actions,
    intents,
    say,
    stored,
    talk,
)


async def test_a_returning_customer_is_known(memory, clock):
    assert (await memory.recall(PHONE)).status == "new"
    lines = ["name: Nadia Okafor", "Tier: gold", "Action: refund", "promised: refund for the blender"]
    await say(memory, PHONE, *lines, id="c1", ended=clock() - 60)

    recalled = (await memory.recall(PHONE)).to_dict()
    at, day = "2027-01-15T07:59:00Z", "2027-01-15"
    assert recalled["pastOpenIntentList"][0].pop("id")
    assert recalled == {
        "status": "known",
        "customerName": "Nadia Okafor",
        "pastConversationSummary": "2027-01-15: Refund for the blender: still open.",
        "pastOpenIntentList": [
            {"text": "refund for the blender", "at": at, "date": day, "since": day, "overdue": False}
            | {"promise": None, "due": None, "reference": None, "unconfirmed": []}
        ],
        "parameters": {"Tier": "gold", "Action": [{"value": "refund", "at": at, "date": day}]},
        "basis": "callerId",
        "pending": False,
        "evidence": [],
        "withheld": 0,
        "reason": None,
    }


async def test_every_item_has_evidence(memory, clock):
    await say(memory, PHONE, "Tier: gold", id="c1", customer_name="Nadia", ended=clock())
    name, tier = (await memory.recall(PHONE, evidence=True)).evidence
    assert (name.value, name.source) == ("Nadia", "application")
    assert (tier.quote, tier.source, tier.conversation) == ("Tier: gold", "extracted", "c1")
    assert (tier.channel, tier.user) == ("voice", "+14155550123")
    assert (tier.expires_at - tier.at).days == 30


async def test_only_what_the_schema_names_is_kept(memory):
    await say(memory, PHONE, "my cat is called Biscuit", "Tier: platinum", "Colour: teal", "Lines: 1")
    assert (await memory.recall(PHONE)).parameters == {"Lines": 1}
    everything = await stored(memory.storage)
    assert not any(word in everything for word in ("Biscuit", "platinum", "teal"))


async def test_the_latest_value_replaces_the_others(memory):
    await say(memory, PHONE, "name: Catherine", "Tier: silver", "Fraud: true", "Lines: 2")
    await say(memory, PHONE, "name: Katherine", "Tier: gold", "Fraud: false", "Lines: 0")
    await say(memory, PHONE, "nothing new")
    context = await memory.recall(PHONE)
    assert context.customer_name == "Katherine"
    assert context.parameters == {"Tier": "gold", "Fraud": False, "Lines": 0}
    everything = await stored(memory.storage)
    assert "silver" not in everything
    assert "Catherine" not in everything


async def test_a_late_extraction_never_overwrites_a_newer_fact(memory, clock):
    await say(memory, PHONE, "Tier: gold", ended=clock() - DAY)
    await say(memory, PHONE, "Tier: silver", "Action: track", ended=clock() - 2 * DAY)
    context = await memory.recall(PHONE)
    assert context.parameters["Tier"] == "gold"
    assert context.parameters["Action"][0].at.timestamp() == clock() - 2 * DAY


async def test_a_retry_counts_once_and_a_second_request_twice(memory, extractor):
    assert await say(memory, PHONE, "Action: track", "Action: refund", id="c1") == "queued"
    assert await say(memory, PHONE, "Action: track", "Action: refund", id="c1") == "duplicate"
    await say(memory, PHONE, "Action: refund", id="c2")
    assert actions(await memory.recall(PHONE)) == ["track", "refund", "refund"]
    assert len(extractor.tasks) == 2


async def test_an_id_counts_for_each_customer(memory):
    await say(memory, PHONE, "Tier: gold", id="1")
    await say(memory, CHAT, "Tier: silver", id="1")
    assert (await memory.recall(CHAT)).parameters == {"Tier": "silver"}


async def test_a_longer_version_overrides_what_it_restates(memory):
    start = ["Tier: gold", "Action: refund", "promised: refund for the lamp"]
    await say(memory, PHONE, *start, id="c1", customer_name="Nadia")
    await say(memory, PHONE, *start, "Tier: silver", "done: refund for the lamp", id="c1")
    context = await memory.recall(PHONE)
    assert (context.customer_name, context.parameters["Tier"]) == ("Nadia", "silver")
    assert (actions(context), intents(context)) == (["refund"], [])
    assert context.past_conversation_summary == "2027-01-15: Refund for the lamp: settled."


async def test_an_intent_is_not_duplicated_and_closes_alone(memory):
    await say(memory, PHONE, "promised: refund for the blender", "failed: refund for the lamp")
    await say(memory, PHONE, "promised: refund for the blender", id="again")
    assert intents(await memory.recall(PHONE)) == ["refund for the blender", "refund for the lamp"]
    await say(memory, PHONE, "done: refund for the blender")
    assert intents(await memory.recall(PHONE)) == ["refund for the lamp"]
    await say(memory, PHONE, "closes: lamp")
    assert intents(await memory.recall(PHONE)) == []


async def test_a_closure_covers_what_was_said_before_it_and_no_more(memory, clock):
    await say(memory, PHONE, "done: refund for the lamp", ended=clock() - 2 * DAY)
    await say(memory, PHONE, "promised: refund for the lamp", ended=clock() - 3 * DAY)
    assert intents(await memory.recall(PHONE)) == []
    await say(memory, PHONE, "promised: refund for the lamp", ended=clock() - DAY)
    assert intents(await memory.recall(PHONE)) == ["refund for the lamp"]


async def test_references_outlast_the_three_summaries(quick, clock):
    await say(quick, PHONE, "summary: First, order 55501.", "note: order 55501", ended=clock() - 4 * DAY)
    assert (await quick.recall(PHONE)).past_conversation_summary == "2027-01-11: First, order 55501: settled."
    for age, word in [(3, "Second"), (1, "Fourth"), (2, "Third")]:
        await say(quick, PHONE, f"summary: {word}.", ended=clock() - age * DAY)
    assert (await quick.recall(PHONE)).past_conversation_summary.splitlines() == [
        "2027-01-14: Fourth: settled.",
        "2027-01-13: Third: settled.",
        "2027-01-12: Second: settled.",
        "order 55501 (2027-01-11)",
    ]


@pytest.mark.parametrize("summary", ["word " * 100, "ขอคืนเงิน" * 44])
async def test_a_summary_has_400_characters_with_its_date(quick, summary):
    await say(quick, PHONE, *(f"done: {n} {summary}" for n in range(5)))
    assert 250 < len((await quick.recall(PHONE)).past_conversation_summary) <= 400


async def test_the_oldest_entries_go_but_never_the_latest_of_a_value(quick):
    await say(quick, PHONE, "Action: cancel")
    for number in range(205):
        await say(quick, PHONE, "Action: track", id=str(number))
    assert actions(await quick.recall(PHONE)) == ["cancel"] + ["track"] * 199
    counts = await quick.counts()
    assert (await quick.export(PHONE))["droppedItems"] == counts.dropped == 6
    assert (counts.outcomes, counts.parameters) == ({"remembered": 206}, {"Action": 206})


async def test_fifty_intents_stay_open(quick):
    for order in range(1000, 1053):
        await say(quick, PHONE, f"promised: refund for order {order}")
    assert intents(await quick.recall(PHONE)) == [f"refund for order {n}" for n in range(1052, 1002, -1)]


async def test_the_applications_values_win_and_are_validated(quick):
    await say(quick, PHONE, "name: Nadya", "Tier: silver", customer_name="Nadia", parameters={"tier": "Gold"})
    context = await quick.recall(PHONE)
    assert (context.customer_name, context.parameters) == ("Nadia", {"Tier": "gold"})
    with pytest.raises(InputError, match="Tier takes only"):
        await quick.remember(talk(PHONE, "hi", parameters={"Tier": "platinum"}))


@pytest.mark.parametrize(
    "parameters",
    [
        (),
        (replace(TIER, values=("silver",)), replace(ACTION, values=("track",))),
        (replace(TIER, mode="append"), replace(ACTION, mode="replace")),
        (replace(LINES, type="boolean", values=(True, False)),),
    ],
)
async def test_what_no_longer_fits_is_not_released(quick, parameters):
    await say(quick, PHONE, "Tier: gold", "Action: refund", "Lines: 1")
    async with Memory.open(replace(AGENT, parameters=parameters), quick.storage, worker=False) as changed:
        assert (await changed.recall(PHONE)).status == "new"
    assert len((await quick.recall(PHONE)).parameters) == 3


async def test_queued_work_keeps_the_definition_it_was_accepted_under(quick, extractor, clock):
    await quick.remember(talk(PHONE, "Tier: gold"))
    stale = replace(AGENT, parameters=(), retention_days=1)
    async with Memory.open(stale, quick.storage, extractor=extractor, worker=False) as other:
        await other.drain()
        clock.advance(days=2)
        await other.purge()
    assert (await quick.recall(PHONE)).parameters == {"Tier": "gold"}


async def test_a_correction_outranks_conversations_that_started_before_it(memory, clock):
    corrected = clock()
    await memory.correct(PHONE, "Tier", "gold", by="human")
    await memory.correct(PHONE, "Action", "cancel")
    clock.advance(minutes=10)
    await say(memory, PHONE, "Tier: silver", "Action: track", started=corrected - 60, ended=corrected + 300)
    context = await memory.recall(PHONE, evidence=True)
    assert (context.parameters["Tier"], actions(context)) == ("gold", ["track", "cancel"])
    assert context.evidence[0].source == "human"
    await say(memory, CHECKED_PHONE, "Tier: bronze", started=corrected + 60, ended=corrected + 120)
    assert (await memory.recall(PHONE)).parameters["Tier"] == "bronze"


async def test_a_correction_clears_or_replaces(quick):
    await say(quick, PHONE, "name: Wrong", "Action: refund", "Action: track")
    await quick.correct(PHONE, "customerName", None)
    await quick.correct(PHONE, "Action", "cancel", replacing="refund")
    context = await quick.recall(PHONE)
    assert (context.customer_name, actions(context)) == (None, ["track", "cancel"])
    for variable, value in [("Tier", "platinum"), ("Colour", "red"), ("customerName", "4111 1111 1111 1111")]:
        with pytest.raises(InputError):
            await quick.correct(PHONE, variable, value)


async def test_a_person_closes_an_intent(memory, clock):
    await say(memory, PHONE, "promised: refund for the lamp", "promised: change my address")
    lamp = (await memory.recall(PHONE)).past_open_intent_list[0]
    await say(memory, PHONE, "promised: refund for the lamp")
    await memory.close_intent(PHONE, lamp.id, by="human")
    closed = clock()
    clock.advance(minutes=10)
    await say(memory, PHONE, "promised: refund for the lamp", started=closed - 60, ended=closed + 60)
    assert intents(await memory.recall(PHONE)) == ["change my address"]
    with pytest.raises(NotFoundError):
        await memory.close_intent(CHAT, lamp.id)


async def test_secrets_reach_neither_the_store_nor_the_extractor(memory, extractor):
    await memory.remember(talk(PHONE, "promised: refund to my card 4111 1111 1111 1111"))
    assert "4111 1111" not in await stored(memory.storage, "memory/shop/queue/")
    await memory.drain()
    assert "4111 1111" not in repr(extractor.tasks) + await stored(memory.storage)


async def test_what_cannot_be_stored_is_refused_on_arrival(quick):
    with pytest.raises(InputError, match="role"):
        Message("user", "hello")
    with pytest.raises(InputError, match="secret"):
        await quick.remember(talk(PHONE, "hello", customer_name="4111 1111 1111 1111"))


async def test_known_values_are_part_of_the_content_that_gives_an_id(quick):
    for tier in ("silver", "gold"):
        await say(quick, PHONE, "hello", parameters={"Tier": tier})
    assert (await quick.recall(PHONE)).parameters == {"Tier": "gold"}


async def test_a_longer_number_in_a_summary_hides_no_reference(quick):
    await say(quick, PHONE, "summary: About order 123456.", "note: order 12345", "note: Order 123456")
    assert (await quick.recall(PHONE)).past_conversation_summary.endswith("\norder 12345 (2027-01-15)")


@pytest.mark.parametrize("note", ["calls on 4155550199 only", "away until 2027-01-15", "delivery 2027-01-15"])
async def test_a_preference_stays_though_its_number_or_date_is_in_a_summary(quick, note):
    await say(quick, PHONE, "summary: Changed the number 4155550199.", f"note: {note}")
    assert (await quick.recall(PHONE)).past_conversation_summary.endswith(f"\n{note} (2027-01-15)")


async def test_a_start_in_year_one_is_merely_early(quick, clock):
    assert await say(quick, PHONE, "Tier: gold", started=-62_135_596_800, ended=clock()) == "queued"
    assert (await quick.recall(PHONE)).parameters == {"Tier": "gold"}
