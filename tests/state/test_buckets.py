import dataclasses
import math
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal

import msgspec
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regulars.errors import ConfigError, InputError, NotFoundError, StateError, TooLargeError
from regulars.state import Bucket, TurnState
from regulars.state.buckets import UserBucket
from regulars.storage import Put
from regulars.storage.keys import state_key
from tests.state.turns import Scripted, snapshot

NOON = datetime(2027, 1, 2, 12, tzinfo=UTC)


@dataclass
class Cart:
    items: list[str] = field(default_factory=list)
    opened: datetime | None = None


class Profile(pydantic.BaseModel):
    items: list[str] = pydantic.Field(default=[], serialization_alias="Items")
    opened: datetime | None = None


class Basket(msgspec.Struct):
    items: list[str] = []
    opened: datetime | None = None


class Login(pydantic.BaseModel):
    password: pydantic.SecretStr


class Tenant(Bucket):
    expires_after = 60

    @classmethod
    def key(cls, activity):
        return ("tenants", activity["tenant"]) if "tenant" in activity else None


@pytest.fixture
def app(storage):
    return Scripted(storage, buckets=[Tenant])


def everything(state):
    return [dict(bucket) for bucket in (state.user, state.conversation, state.private, state.temp)]


def fill(state):
    for bucket in (state.user, state.conversation, state.private, state.temp):
        bucket["n"] = 1


async def test_each_bucket_is_seen_by_its_own_scope(any_storage):
    app, one = Scripted(any_storage), {"n": 1}
    await app.turn(fill)
    assert await app.turn(everything) == [one, one, one, {}]
    assert await app.turn(everything, conversation="c2") == [one, {}, {}, {}]
    assert await app.turn(everything, user="bob") == [{}, one, {}, {}]
    assert await app.turn(everything, channel="sms") == [{}, {}, {}, {}]
    assert await Scripted(any_storage, name="other").turn(everything) == [{}, {}, {}, {}]


@pytest.mark.parametrize("value", [False, 0, "", None, [], {}])
async def test_a_falsy_value_is_a_value(app, value):
    await app.turn(lambda state: state.user.update(flag=value))
    found = await app.turn(lambda state: state.user.get("flag", True))
    assert (found, type(found)) == (value, type(value))
    await app.turn(lambda state: state.user.pop("flag"))
    assert await app.turn(lambda state: "flag" in state.user) is False


async def test_changing_one_to_true_is_a_change(app):
    await app.turn(lambda state: state.user.update(flag=1))
    await app.turn(lambda state: state.user.update(flag=True))
    assert await app.turn(lambda state: state.user["flag"]) is True


async def test_a_nested_change_in_place_is_saved(app):
    await app.turn(lambda state: state.user.update(order={"lines": []}, other=1))
    await app.turn(lambda state: state.user["order"]["lines"].append("kettle"))
    assert await app.state.get("web/users/ada") == {"order": {"lines": ["kettle"]}, "other": 1}


@pytest.mark.parametrize("kind", [Cart, Profile, Basket])
async def test_a_typed_change_in_place_is_saved(app, kind):
    def add(state):
        held = state.user.typed("cart", kind)
        assert state.user.typed("cart", kind) is held is state.user["cart"]
        held.items.append("kettle")
        held.opened = NOON

    await app.turn(add)
    await app.turn(add)
    assert await app.turn(lambda state: state.user.typed("cart", kind)) == kind(
        items=["kettle"] * 2, opened=NOON
    )


async def test_an_assigned_object_stays_the_one_that_is_saved(app):
    def script(state):
        state.user["cart"] = cart = Cart()
        state.user.typed("cart", Cart)
        cart.items.append("kettle")

    await app.turn(script)
    assert await app.state.get("web/users/ada#cart") == {"items": ["kettle"], "opened": None}


async def test_a_declared_type_may_be_any_that_json_can_be_read_as(app):
    kind = dict[int, list[Profile]]
    await app.turn(lambda state: state.user.typed("by_year", kind).update({2027: [Profile(opened=NOON)]}))
    await app.turn(lambda state: state.user.typed("seen", datetime, lambda: NOON))
    assert await app.turn(lambda state: state.user.typed("by_year", kind)) == {2027: [Profile(opened=NOON)]}
    assert await app.turn(lambda state: state.user.typed("seen", datetime)) == NOON


@pytest.mark.parametrize("kind", [Cart, Profile])
async def test_a_value_that_does_not_fit_its_type_is_named_but_not_quoted(app, kind):
    await app.turn(lambda state: state.user.update(cart={"opened": "4111 1111"}))
    with pytest.raises(StateError, match=f"'cart' in the user bucket .* {kind.__name__}") as raised:
        await app.turn(lambda state: state.user.typed("cart", kind))
    assert "4111" not in str(raised.value)


async def test_an_unchanged_bucket_is_not_rewritten(any_storage):
    app = Scripted(any_storage)
    await app.turn(lambda state: state.user.update(cart={"items": ["kettle"], "newer": 1}, n=1))
    before = await any_storage.get(state_key(app.name, "web/users/ada"))

    def read_and_write_elsewhere(state):
        state.user.typed("cart", Cart)
        state.user["n"] = 1
        state.private["n"] = 2

    await app.turn(read_and_write_elsewhere)
    assert await any_storage.get(before.key) == before


async def test_a_cleared_bucket_stays_deleted(app):
    await app.turn(fill)
    await app.turn(lambda state: state.user.clear())
    await app.turn(everything)
    assert "web/users/ada" not in [key async for key in app.state.list()]


async def test_a_handler_that_raises_saves_nothing(any_storage):
    app = Scripted(any_storage)
    await app.turn(lambda state: state.user.update(items=[]))
    before = await snapshot(any_storage)

    def fail(state):
        state.user["items"].append(1)
        fill(state)
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        await app.turn(fail)
    assert await snapshot(any_storage) == before
    assert await app.turn(lambda state: state.user["items"]) == []


def looped():
    items = []
    items.append(items)
    return items


UNFIT = {
    "datetime": NOON,
    "nested datetime": {"at": [NOON]},
    "set": {1},
    "bytes": b"x",
    "decimal": Decimal("1.5"),
    "nan": math.nan,
    "infinity": [math.inf],
    "number as key": {42: "kettle"},
    "tuple as key": {(1, 2): 3},
    "object": object(),
    "raw JSON": msgspec.Raw(b"1"),
    "surrogate": "\ud800",
    "loop": looped(),
    "field of the wrong type": Cart(items=[1]),
    "secret that would be masked": Login(password="hunter2"),
    "annotation that names nothing": dataclasses.make_dataclass("Lost", [("at", "Missing")])(1),
    "untyped field": dataclasses.make_dataclass("Loose", [("at", object)])(NOON),
}


@pytest.mark.parametrize("name", UNFIT)
async def test_a_value_that_would_not_come_back_saves_nothing(app, storage, name):
    def script(state):
        fill(state)
        state.private["odd"] = UNFIT[name]

    with pytest.raises(StateError, match="'odd' in the private bucket cannot be saved"):
        await app.turn(script)
    assert await snapshot(storage) == {}


async def test_an_oversized_bucket_saves_nothing(any_storage):
    def script(state):
        fill(state)
        state.conversation["log"] = "x" * 1_500_000

    with pytest.raises(TooLargeError, match="the conversation bucket"):
        await Scripted(any_storage).turn(script)
    assert await snapshot(any_storage) == {}


async def test_a_change_after_the_turn_is_refused(app):
    state = await app.turn(lambda state: state)
    with pytest.raises(StateError, match="after its turn ended"):
        state.user["late"] = 1


async def test_a_damaged_bucket_is_named_and_left_alone(app, storage):
    await storage.commit([Put(state_key(app.name, "web/users/ada"), b"[1]")])
    with pytest.raises(StateError, match="the user bucket cannot be loaded"):
        await app.turn(fill)
    await app.state.delete("web/users/ada")
    await app.turn(fill)


async def test_a_custom_bucket_loads_saves_and_expires(app, clock):
    def count(state):
        state[Tenant]["n"] = state[Tenant].get("n", 0) + 1
        return state[Tenant]["n"]

    assert await app.turn(count, tenant="a/b") == 1
    assert await app.turn(count, tenant="a/b", user="bob", conversation="c2") == 2
    assert await app.turn(count, tenant="a") == 1
    assert await app.state.get("tenants/a%2Fb#n") == 2
    clock.advance(seconds=60)
    assert await app.turn(count, tenant="a/b") == 1
    with pytest.raises(NotFoundError, match="Tenant"):
        await app.turn(count)
    with pytest.raises(InputError, match="Tenant"):
        await app.turn(count, tenant="")


@pytest.mark.parametrize("parts", ["tenants/a", (), ("web", "users", "ada")])
async def test_a_custom_key_that_could_be_anothers_is_refused(storage, parts):
    kind = type("Odd", (Bucket,), {"key": classmethod(lambda cls, activity: parts)})
    with pytest.raises(ConfigError):
        await Scripted(storage, buckets=[kind]).turn(fill)


async def test_a_bucket_expires_after_its_last_change(any_storage, clock):
    app = Scripted(any_storage, expires_after={"conversation": 3_600})
    await app.turn(fill)
    clock.advance(minutes=59)
    await app.turn(lambda state: state.conversation.update(n=2))
    clock.advance(minutes=59)
    assert await app.turn(everything) == [{"n": 1}, {"n": 2}, {"n": 1}, {}]
    clock.advance(minutes=1)
    assert await app.turn(everything) == [{"n": 1}, {}, {"n": 1}, {}]


async def test_expiry_in_mid_turn_loses_no_update(any_storage, clock):
    app = Scripted(any_storage, expires_after={"user": 60})
    await app.turn(lambda state: state.user.update(n=0))
    finish = await app.hold(fill)
    clock.advance(minutes=2)
    await finish()
    assert await app.turn(everything) == [{"n": 1}] * 3 + [{}]


@pytest.mark.parametrize("expires_after", [{"users": 1}, {"user": 0}, {"user": "1h"}, {"user": math.inf}, 60])
def test_a_bad_expiry_is_refused(storage, expires_after):
    with pytest.raises(ConfigError, match="expires_after"):
        Scripted(storage, expires_after=expires_after)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.dictionaries(st.sampled_from("ab#/"), json_values), max_size=4))
def test_a_bucket_behaves_as_a_dict_across_turns(updates):
    expected, body = {}, None
    for update in updates:
        bucket = Bucket(body)
        for target in (bucket, expected):
            target.pop("a", None)
            target.update(update)
        saved = bucket.close()
        body = body if saved is None else saved
        assert dict(Bucket(body)) == expected


@pytest.mark.parametrize("how", ["assigned", "deleted"])
async def test_a_typed_property_that_is_reset_keeps_nothing_of_the_old_one(app, how):
    def reset(state):
        state.user.typed("cart", Basket)
        if how == "deleted":
            del state.user["cart"]
            state.user.typed("cart", Basket)
        else:
            state.user["cart"] = Basket()

    await app.turn(lambda state: state.user.update(cart={"address": "1 Main St"}))
    await app.turn(reset)
    assert await app.state.get("web/users/ada#cart") == {"items": [], "opened": None}


async def test_a_plain_look_before_a_typed_one_is_no_change(app):
    cart = {"items": ["kettle"], "newer": 1}
    await app.turn(lambda state: state.user.update(cart=cart))
    await app.turn(lambda state: state.user.get("cart") and state.user.typed("cart", Cart))
    assert await app.state.get("web/users/ada#cart") == cart


async def test_a_dict_assigned_over_a_typed_property_is_read_as_that_type(app):
    def script(state):
        state.user.typed("cart", Cart)
        state.user["cart"] = {"items": ["kettle"]}
        return state.user.typed("cart", Cart)

    assert await app.turn(script) == Cart(["kettle"])


@pytest.mark.parametrize("was_read", [True, False])
async def test_none_clears_a_typed_property(app, was_read):
    def clear(state):
        if was_read:
            state.user.typed("cart", Cart)
        state.user["cart"] = None

    await app.turn(lambda state: state.user.typed("cart", Cart).items.append("kettle"))
    await app.turn(clear)
    assert await app.turn(lambda state: state.user.typed("cart", Cart)) == Cart()


async def test_an_unreadable_property_is_named_and_can_be_replaced(app, storage):
    await storage.commit([Put(state_key(app.name, "web/users/ada"), b'{"last": "\xff"}')])
    with pytest.raises(StateError, match="'last' in the user bucket cannot be loaded"):
        await app.turn(lambda state: state.user["last"])
    await app.turn(lambda state: state.user.update(last="whole"))
    assert await app.state.get("web/users/ada") == {"last": "whole"}


def test_an_attribute_that_would_not_be_saved_is_refused():
    state = TurnState({UserBucket: "key"}, lambda key: None)
    with pytest.raises(StateError, match=r"the user bucket would not be saved: write \['n'\]"):
        state.user.n = 1
    with pytest.raises(AttributeError):
        state.n = 1
