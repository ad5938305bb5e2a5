// Compiled and run by test_typescript.py, as a program that has installed the package.

import assert from "node:assert/strict";
import { createServer, type AddressInfo } from "node:net";
import { Memory, RegularsError, type Identity } from "regulars-client";

const [url, key] = process.argv.slice(2);
const memory = new Memory({ url, agent: "shop", key });
const caller: Identity = { channel: "voice", user: "+14155550123" };

// A finished call, and the next one.
const call = { ...caller, id: "c1", messages: [{ role: "customer" as const, text: "name: Zoë Okafor" }] };
assert.deepEqual(await memory.remember(call), { id: "c1", outcome: "queued" });
assert.equal((await memory.recall(caller, { wait: 10 })).customerName, "Zoë Okafor");
assert.match((await memory.instructions(caller)).instructions, /^Greet "Zoë Okafor"/);

// A chat whose customer signs in, and then out.
const customer: Identity = { channel: "web", user: "u-42", authenticated: true };
const chat = memory.conversation({ channel: "web" });
assert.equal((await chat.instructions("billing")).context.status, "unidentified");
await chat.add({ role: "customer", text: "promised: refund for the lamp" }, { role: "tool", name: "refund", ok: false });
chat.identity = customer;
assert.equal((await chat.instructions()).context.status, "new");
chat.identity = {};
await chat.add({ role: "customer", text: "name: Tom Reed" });
await chat.end();
const context = await memory.recall(customer, { wait: 10 });
assert.deepEqual(context.pastOpenIntentList.map((request) => request.text), ["refund for the lamp"]);
assert.equal(context.customerName, null);

// Any other route, by its path.
const body = { ...customer, variable: "Tier", value: "gold" };
await memory.api.POST("/v1/agents/{name}/correct", { params: memory.params, body });
assert.equal((await memory.recall(customer)).parameters.Tier, "gold");

// What the types refuse, the service does too.
// @ts-expect-error: there is no such role
await assert.rejects(memory.remember({ messages: [{ role: "user", text: "Hi" }] }), { status: 400 });
// @ts-expect-error: fields are camelCase
await assert.rejects(memory.recall({ contact_id: "C-7" }), /contact_id is spelled contactId/);
await assert.rejects(new Memory({ url, agent: "shop", key: "wrong" }).recall(caller), RegularsError);

// A service that does not answer.
const silent = createServer((socket) => socket.unref());
await new Promise<void>((listening) => silent.listen(0, "127.0.0.1", listening));
const silentUrl = `http://127.0.0.1:${(silent.address() as AddressInfo).port}`;
const impatient = new Memory({ url: silentUrl, agent: "shop", key, timeoutMs: 50 });
await assert.rejects(impatient.recall(caller), { name: "TimeoutError" });
console.log("done");
process.exit();
