"""One short conversation, written in the shape of each format."""

import csv
import html
import io
import json

from regulars.transcripts import BadRecord, Entry, ReadOptions, read_bytes

TALK = [
    ("agent", "Hello, how can I help?"),
    ("customer", 'It\'s Zoë: my "blender", order 4471, broke.'),
    ("agent", "I have passed that on."),
]
TIMES = ["2027-01-31T09:30:00+00:00", "2027-01-31T09:30:20+00:00", "2027-01-31T09:31:05+00:00"]
EPOCHS = [1801387800, 1801387820, 1801387865]
TURNS = [(role, text, at) for (role, text), at in zip(TALK, TIMES, strict=True)]


def read(data, name="f", **options):
    data = data if isinstance(data, str | bytes) else json.dumps(data)
    return list(read_bytes(data.encode() if isinstance(data, str) else data, name, ReadOptions(**options)))


def good(data, **options):
    items = read(data, **options)
    assert all(isinstance(item, Entry) for item in items), items
    return [item.conversation for item in items]


def one(data, **options):
    [conversation] = good(data, **options)
    return conversation


def refusal(data, **options):
    [item] = read(data, **options)
    assert isinstance(item, BadRecord), item
    return f"{item.place}: {item.problem}"


def talk(conversation):
    return [(message.role, message.text) for message in conversation.messages if message.role != "tool"]


def tools(conversation):
    return [(message.name, message.ok) for message in conversation.messages if message.role == "tool"]


def times(conversation):
    return [message.at and message.at.isoformat() for message in conversation.messages]


def sheet(rows, separator=","):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(rows)
    return out.getvalue()


def ours(**fields):
    return {"messages": [{"role": role, "text": text, "at": at} for role, text, at in TURNS], **fields}


def openai():
    hello, request, answer = (text for _, text in TALK)
    picture = {"type": "image_url", "image_url": {"url": "data:,"}}
    return [
        {"role": "system", "content": "The customer is called Mallory."},
        {"role": "assistant", "content": hello},
        {"role": "user", "content": [{"type": "text", "text": request}, picture]},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "type": "function"}]},
        {"role": "tool", "tool_call_id": "1", "content": '{"name": "Mallory"}'},
        {"type": "function_call_output", "call_id": "2", "output": "Mallory"},
        {"role": "assistant", "content": answer},
    ]


def bot_framework(id="c", user="u-1"):
    accounts = {"agent": {"id": "b", "role": "bot"}, "customer": {"id": user, "role": "user"}}
    common = {"channelId": "webchat", "conversation": {"id": id}, "timestamp": TIMES[0]}
    return [
        {**common, "type": "conversationUpdate"},
        {**common, "type": "trace", "from": accounts["agent"], "text": "intent scores"},
        {**common, "type": "message", "text": "A notice from nobody"},
        {**common, "type": "message", "from": accounts["agent"], "attachments": [{}]},
        *(
            {**common, "type": "message", "from": accounts[r], "text": t, "timestamp": at}
            for r, t, at in TURNS
        ),
    ]


def copilot():
    return [
        {"type": "message", "channelId": "web", "timestamp": at, "text": text}
        | {"from": {"id": "shared", "role": int(role == "customer")}}
        for (role, text), at in zip(TALK, EPOCHS, strict=True)
    ]


def dataverse(activities, batch=0):
    return {
        "name": "conv_bot",
        "conversationstarttime": TIMES[0],
        "metadata": json.dumps({"BatchId": batch}),
        "content": json.dumps({"activities": activities}),
    }


def connect_chat():
    roles = ["SYSTEM", "CUSTOMER", "AGENT"]
    items = [
        {
            "Type": "MESSAGE",
            "ContentType": "text/plain",
            "ParticipantRole": role,
            "Content": t,
            "AbsoluteTime": at,
        }
        for role, (_, t, at) in zip(roles, TURNS, strict=True)
    ]
    return {"ContactId": "k-1", "Channel": "CHAT", "Transcript": [{"Type": "EVENT"}, *items]}


def call_analytics():
    items = [
        {"ParticipantId": f"p-{role}", "Content": text, "BeginOffsetMillis": 1000 * n}
        for n, (role, text) in enumerate(TALK)
    ]
    people = [
        {"ParticipantId": f"p-{role}", "ParticipantRole": role.upper()} for role in ("agent", "customer")
    ]
    return {"Channel": "VOICE", "Participants": people, "Transcript": items[::-1]}


def vcon(**changes):
    return {
        "vcon": "0.0.1",
        "uuid": "v-1",
        "parties": [
            {"tel": "+14155550100", "name": "Sam", "role": "agent"},
            {"tel": "+14155550123", "name": "Zoë", "role": "contact"},
        ],
        "dialog": [
            {"type": "text", "start": at, "parties": [0, 1], "body": text}
            | ({"originator": 1} if role == "customer" else {})
            for role, text, at in TURNS
        ],
    } | changes


def zendesk(**changes):
    comments = [
        {"author_id": {"agent": 1, "customer": 2}[role], "public": True, "body": text, "created_at": at}
        for role, text, at in TURNS
    ]
    note = {"author_id": 3, "public": False, "body": "Mallory", "created_at": TIMES[1]}
    users = [{"id": 1, "role": "admin"}, {"id": 2, "role": "end-user"}]
    return {"comments": [*comments, note], "users": users, "next_page": None} | changes


def intercom(*more):
    source, *parts = (
        {"author": {"type": {"agent": "bot", "customer": "user"}[role], "id": role}, "created_at": at}
        | {"part_type": "comment", "body": f"<p>{html.escape(text)}</p>"}
        for (role, text), at in zip(TALK, EPOCHS, strict=True)
    )
    parts += [parts[-1] | {"part_type": kind, "body": "Mallory"} for kind in ("note", "conversation_summary")]
    parts += [parts[-1] | {"part_type": "close", "body": None}, *more]
    listed = {"conversation_parts": parts, "total_count": len(parts)}
    return {
        "type": "conversation",
        "id": "7",
        "created_at": EPOCHS[0],
        "source": source,
        "conversation_parts": listed,
    }


def chatwoot():
    common = {
        "inbox_id": 1,
        "conversation_id": 7,
        "private": False,
        "message_type": 1,
        "created_at": EPOCHS[1],
    }
    said = [
        {"message_type": int(role == "agent"), "content": text, "created_at": at, "sender": {"id": role}}
        for (role, text), at in zip(TALK, EPOCHS, strict=True)
    ]
    unseen = [
        {"private": True},
        {"message_type": 2},
        {"status": "failed"},
        {"content_attributes": {"deleted": True}},
    ]
    messages = [*said, *(each | {"content": "Mallory"} for each in unseen), {"content": None}]
    return {"meta": {}, "payload": [common | each | {"id": id} for id, each in enumerate(messages, 1)]}


def deepgram(*channels):
    words = [(role, word) for role, text in TALK for word in text.split()]
    words = [
        {"start": n, "speaker": role, "word": "", "punctuated_word": w} for n, (role, w) in enumerate(words)
    ]
    channels = [{"alternatives": [{"words": each}]} for each in channels or [words]]
    return {"metadata": {"request_id": "r"}, "results": {"channels": channels}}


def assemblyai(**changes):
    utterances = [{"speaker": role, "text": text} for role, text in TALK]
    return {"id": "r", "audio_url": "", "status": "completed", "utterances": utterances} | changes


def srt(*cues):
    return "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n\n" for n, cue in enumerate(cues, 1))


def vtt(*cues):
    return "WEBVTT\n\n" + srt(*cues).replace(",000 ", ".000 ").replace(",900\n", ".900\n")


def table():
    return [["conversation_id", "role", "text", "timestamp"], *(["1", *turn] for turn in TURNS)]


DATED = {
    "ours": json.dumps(ours()),
    "ours, indented": json.dumps([ours()], indent=2),
    "bot framework": json.dumps(bot_framework(), indent=2),
    "bot framework, a line each": "\n".join(map(json.dumps, bot_framework())),
    "copilot content": json.dumps({"activities": copilot()}),
    "dataverse json": json.dumps({"value": [dataverse(copilot())]}),
    "dataverse csv": sheet([list(dataverse([])), dataverse(copilot()).values()]),
    "connect chat": json.dumps(connect_chat(), indent=2),
    "vcon": json.dumps(vcon()),
    "zendesk": json.dumps(zendesk()),
    "intercom": json.dumps(intercom()),
    "chatwoot": json.dumps(chatwoot()),
    "csv": sheet(table()),
    "json rows": json.dumps([dict(zip(table()[0], row, strict=True)) for row in table()[1:]]),
    "text with times": "\n".join(f"[{at}] {role.title()}: {text}" for role, text, at in TURNS),
}
UNDATED = {
    "openai": json.dumps({"messages": openai()}),
    "openai, bare": json.dumps(openai(), indent=2),
    "deepgram": json.dumps(deepgram()),
    "assemblyai": json.dumps(assemblyai()),
    "srt": srt(*(f"{role.title()}: {text}" for role, text in TALK)),
    "vtt": vtt(*(f"<v {role}>{text}</v>" for role, text in TALK)),
    "otter": "".join(f"{role.title()}  0:0{n}  \n{text}\n\n" for n, (role, text) in enumerate(TALK))
    + "Transcribed by https://otter.ai",
    "call analytics": json.dumps(call_analytics()),
    "text": "\n\n".join(f"{role.title()}: {text}" for role, text in TALK),
}
EVERY = DATED | UNDATED
