import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regulars.storage import keys

ids = st.lists(
    st.sampled_from(["a", "A", "/", "%", "#", "%2F", "users", "conversations", "#own", "*"]),
    min_size=1,
    max_size=4,
).map("".join)
parts = st.one_of(
    st.tuples(ids, st.sampled_from(["users", "conversations"]), ids),
    st.tuples(ids, st.just("conversations"), ids, st.just("users"), ids),
    st.lists(ids, min_size=1, max_size=6).map(tuple),
)
quick = settings(derandomize=True, max_examples=300, deadline=None, database=None)


@quick
@given(ids, parts)
def test_a_stored_key_leads_back_to_its_own_key_and_so_to_no_other(agent, parts):
    key = keys.bucket_key(*parts)
    assert len(key.split("/")) == len(parts)
    assert keys.key_of_state(agent, keys.state_key(agent, key)) == key


@quick
@given(ids, ids, ids, ids)
def test_a_users_prefix_covers_their_buckets_and_nobody_elses(channel, conversation, user, other):
    def is_covered(*parts):
        stored = keys.state_key("shop", keys.bucket_key(channel, *parts))
        return stored.startswith(keys.user_state_prefix("shop", channel, user))

    assert is_covered("users", other) == (other == user)
    assert is_covered("conversations", conversation, "users", other) == (other == user)
    assert is_covered("users", other, "drafts") == (other == user)
    assert not is_covered("conversations", conversation)


@pytest.mark.parametrize(
    ("sdk_key", "parts"),
    [
        ("msteams/users/29:a/b#c", ("msteams", "users", "29:a/b#c")),
        ("web/conversations/x/y%", ("web", "conversations", "x/y%")),
        ("web/conversations/x/y/users/z", ("web", "conversations", "x/y", "users", "z")),
        ("auth/web/ada/graph", ("auth", "web", "ada", "graph")),
        ("auth:_SignInState:web:ada", ("auth:_SignInState:web:ada",)),
    ],
)
def test_the_sdks_keys_land_where_a_turn_looks(sdk_key, parts):
    assert keys.sdk_state_key("shop", sdk_key) == keys.state_key("shop", keys.bucket_key(*parts))
