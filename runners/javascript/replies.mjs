// From axon-lang's JSON envelope and event stream to the protocol's `Reply`.
// A field that the runtime did not send stays undefined, so that it is left out: null is a value.
import { parse, stringify } from "./json.mjs";

export class Broken extends Error {
  constructor(outcome, cause) {
    super(cause);
    this.outcome = outcome;
  }
}

const NOT_LABELS = new Set(["token", "trace_id", "timestamp_ms"]);
const text = (value) => (typeof value === "string" ? value : stringify(value));

export function parseObject(data) {
  let value;
  try {
    value = parse(String(data));
  } catch {
    throw new Broken("garbled", "the reply is not JSON");
  }
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw new Broken("garbled", "the reply is not a JSON object");
  }
  return value;
}

function ending(body, failed) {
  return {
    outcome: failed || body.error || body.success === false ? "failed" : "completed",
    diagnostic: body.error ? text(body.error) : "",
    value: body.result,
    lineage: body.provenance_chain,
    blame: body.blame_attribution,
    envelopes: body.epistemic_envelopes,
  };
}

// Whether a tool call's arguments are still to come, or are an object that has not been closed.
function awaitsMore(soFar) {
  if (!soFar.trimStart().startsWith("{")) return !soFar.trim();
  try {
    JSON.parse(soFar);
    return false;
  } catch {
    return true;
  }
}

export function readEnvelope(body, status) {
  if (status !== 200) {
    return { outcome: "failed", diagnostic: [body.error, body.message, body.detail].filter(Boolean).map(text).join(": ") };
  }
  if (!["result", "error", "success", "step_audit"].some((name) => name in body)) {
    throw new Broken("garbled", "the reply says neither how the flow ended nor what it gave");
  }
  const { step_names: names, step_results: results } = body.step_audit ?? {};
  const listed = Array.isArray(names) && Array.isArray(results);
  const nodes = listed ? names.slice(0, results.length).map((name, index) => [text(name), results[index]]) : [];
  return { ...ending(body, false), nodes };
}

export class EventStream {
  #decoder = new TextDecoder();
  #line = "";
  #afterReturn = false;
  #name = "";
  #data = [];
  #endings = [];
  #calls = [];
  #faults = new Set();
  #heard;
  #eventsLeft;

  constructor(heard, maxTokens) {
    this.#heard = heard;
    this.#eventsLeft = maxTokens;
  }

  feed(chunk) {
    const decoded = this.#decoder.decode(chunk, { stream: true });
    // A CR ends its line at once, and an LF after it is the same line end.
    const lines = decoded.slice(this.#afterReturn && decoded.startsWith("\n") ? 1 : 0).split(/\r\n|\r|\n/);
    this.#afterReturn = decoded.endsWith("\r");
    lines[0] = this.#line + lines[0];
    this.#line = lines.pop();
    for (const line of lines) {
      const [, field, value] = /^([^:]*):? ?(.*)$/s.exec(line);
      if (!line) this.#dispatch();
      else if (field === "event") this.#name = value;
      else if (field === "data") this.#data.push(value);
    }
  }

  reply() {
    if (this.#data.length || this.#line.startsWith("data")) this.#faults.add("the stream ends inside an event");
    if (this.#endings.length !== 1) this.#faults.add(`${this.#endings.length || "no"} terminal events`);
    const end = this.#endings.find(({ outcome }) => outcome === "failed") ?? this.#endings.at(-1);
    const requests = this.#calls.map((call) => call.arguments).filter((whole) => whole.trim());
    return { outcome: "garbled", ...end, tool_requests: requests, framing: [...this.#faults] };
  }

  #dispatch() {
    const [name, data] = [this.#name, this.#data.join("\n")];
    [this.#name, this.#data] = ["", []];
    if (!name.startsWith("axon.") || !data.trim()) return;
    if (--this.#eventsLeft < 0) throw new Broken("timed-out", "the stream has too many events");
    let event;
    try {
      event = parseObject(data);
    } catch {
      this.#faults.add("an event's data is not a JSON object");
      return;
    }
    if (name === "axon.token") this.#token(event);
    else if (name === "axon.tool_call") this.#toolCall(event);
    else if (name === "axon.complete" || name === "axon.error") this.#endings.push(ending(event, name === "axon.error"));
  }

  // A call's arguments may come in pieces, and those of two steps may alternate.
  #toolCall(event) {
    for (const field of ["content", "arguments"]) {
      let call = this.#calls.findLast((each) => each.step === event.step && each.field === field);
      if (!call || !awaitsMore(call.arguments) || (event.tool_name && event.tool_name !== call.tool)) {
        call = { step: event.step, field, tool: event.tool_name, arguments: "" };
        this.#calls.push(call);
      }
      if (event[field]) call.arguments += text(event[field]);
    }
  }

  #token(event) {
    if (typeof event.token !== "string" || !event.token) return;
    if (this.#endings.length) this.#faults.add("a token follows the terminal event");
    const labels = Object.entries(event).filter(([name, value]) => !NOT_LABELS.has(name) && value !== null);
    this.#heard({
      text: event.token,
      step: text(event.step ?? ""),
      labels: Object.fromEntries(labels.map(([name, value]) => [name, text(value)])),
    });
  }
}
