import createClient, { type Client } from "openapi-fetch";
import type { components, paths } from "./schema.js";

export type { components, paths };

type Schemas = components["schemas"];
/** The service sends every field of these answers, also those that have a default. */
type Complete<T> = T extends object ? { [K in keyof T]-?: Complete<T[K]> } : T;

export type Identity = Schemas["Identity"];
export type Message = Schemas["Message"];
export type Conversation = Schemas["Conversation"];
export type Context = Complete<Schemas["Context"]>;
export type Instructions = Complete<Schemas["Instructions"]>;

export interface Options {
  /** The service's root, such as `https://regulars.internal`. */
  url: string;
  agent: string;
  /** A `runtime` key. It must never reach a browser. */
  key: string;
  /** How long a request may take. The default is 30 seconds. */
  timeoutMs?: number;
}

/** The service refused a request. One that got no answer rejects with `fetch`'s own error. */
export class RegularsError extends Error {
  override name = "RegularsError";

  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

/** One agent's memory of its customers. */
export class Memory {
  /** Every route of the service, typed by its path. It throws `RegularsError` as the methods do. */
  readonly api: Client<paths>;
  /** The `params` that name this agent in a call of `api`. */
  readonly params: { path: { name: string } };

  constructor({ url, agent, key, timeoutMs = 30_000 }: Options) {
    this.params = { path: { name: agent } };
    this.api = createClient<paths>({
      baseUrl: url,
      headers: { Authorization: `Bearer ${key}` },
      fetch: (request) => send(request, timeoutMs),
    });
  }

  /** The customer's context. `wait` is how many seconds to wait for a conversation that is pending. */
  async recall(identity: Identity, options: { wait?: number; evidence?: boolean } = {}): Promise<Context> {
    const body = { ...identity, ...options };
    const { data } = await this.api.POST("/v1/agents/{name}/recall", { params: this.params, body });
    return data as Context;
  }

  /** The root's instructions, or a child's, with the customer's memory filled in. */
  async instructions(identity: Identity, child?: string): Promise<Instructions> {
    const body = { ...identity, child };
    const { data } = await this.api.POST("/v1/agents/{name}/instructions", { params: this.params, body });
    return data as Instructions;
  }

  /** Queue a finished conversation durably, or learn why it is not remembered. */
  async remember(body: Conversation): Promise<Schemas["Accepted"]> {
    const { data } = await this.api.POST("/v1/agents/{name}/conversations", { params: this.params, body });
    return data!;
  }

  /** A live conversation. Any process can take any turn of it, by the same channel and `id`. */
  conversation(identity: Identity, id: string = crypto.randomUUID()): LiveConversation {
    return new LiveConversation(this, identity, id);
  }
}

export class LiveConversation {
  private readonly channel: Identity["channel"];

  constructor(
    private readonly memory: Memory,
    /** Set it when the customer signs in or out. It holds from the next call on. */
    public identity: Identity,
    readonly id: string,
  ) {
    this.channel = identity.channel ?? "chat";
  }

  /** Store messages and tool calls, with their secrets removed. */
  async add(...messages: Message[]): Promise<void> {
    await this.memory.api.POST("/v1/agents/{name}/live/messages", this.request({ messages }));
  }

  /** The first time, it waits up to a second for what the customer has just said elsewhere. */
  async instructions(child?: string): Promise<Instructions> {
    const { data } = await this.memory.api.POST("/v1/agents/{name}/live/instructions", this.request({ child }));
    return data as Instructions;
  }

  /** Queue it for extraction. One that goes idle ends by itself. */
  async end(): Promise<void> {
    await this.memory.api.POST("/v1/agents/{name}/live/end", this.request({}));
  }

  private request<Fields>(fields: Fields) {
    const body = { ...this.identity, id: this.id, conversationChannel: this.channel, ...fields };
    return { params: this.memory.params, body };
  }
}

async function send(request: Request, timeoutMs: number): Promise<Response> {
  const signal = AbortSignal.any([request.signal, AbortSignal.timeout(timeoutMs)]);
  const response = await fetch(request, { signal });
  if (!response.ok) {
    const problem: Partial<Schemas["Problem"]> | null = await response.json().catch(() => null);
    throw new RegularsError(response.status, problem?.detail ?? `HTTP ${response.status}`);
  }
  return response;
}
