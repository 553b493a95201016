// An adapter for axon-conformance: one JSON request a line on stdin, its answer on stdout.
// This file is the protocol, and fits any runtime. What is particular to one is in runtime.mjs.
import { createInterface } from "node:readline";
import { parse, stringify } from "./json.mjs";
import { Runtime, SetupError, Throttled } from "./runtime.mjs";

// For each run that is under way, the way to hang up on it.
const runs = new Map();
let runtime;

const handlers = {
  hello(settings) {
    runtime = new Runtime(settings);
    // Protocol 2 only adds to 1, so we speak whichever the runner names.
    return { type: "hello", protocol: Math.min(settings.protocol, 2) };
  },
  identify: async ({ seconds }) => ({ type: "identity", identity: await runtime.identify(seconds) }),
  async start({ env, seconds }) {
    await runtime.start(env, seconds);
    return { type: "started" };
  },
  alive: () => ({ type: "alive", alive: runtime.alive }),
  check: async ({ source, seconds }) => ({ type: "compilation", compilation: await runtime.check(source, seconds) }),
  outline: async ({ source, seconds }) => ({ type: "outline", outline: await runtime.outline(source, seconds) }),
  deploy: async ({ program, seconds }) => ({ type: "compilation", compilation: await runtime.deploy(program, seconds) }),
  async run({ id, program, mode, seconds }) {
    // At once, not with the reply: some cases hold the model back until a token has reached the suite.
    const heard = (token) => send({ id, type: "token", token });
    const leaving = new AbortController();
    runs.set(id, leaving);
    try {
      return { type: "reply", reply: await runtime.run(program, mode, seconds, heard, leaving.signal) };
    } finally {
      runs.delete(id);
    }
  },
};

function send(message) {
  process.stdout.write(`${stringify(message)}\n`);
}

async function answer(request) {
  try {
    return (await handlers[request.type]?.(request)) ?? { type: "unsupported" };
  } catch (error) {
    if (error instanceof Throttled) return { type: "throttled" };
    if (error instanceof SetupError) return { type: "error", message: error.message, blocker: error.blocker };
    // A fault of this program must not read as one of the runtime, so let the suite see it die.
    throw error;
  }
}

const lines = createInterface({ input: process.stdin });
for await (const line of lines) {
  // Only a program's arguments are passed on; our own settings have to be plain numbers.
  const request = { ...JSON.parse(line), program: parse(line).program };
  if (request.type === "leave") {
    runs.get(request.id)?.abort();
  } else {
    // Not awaited, since runs may overlap. The suite waits for every other answer before it asks again.
    answer(request).then((message) => send({ id: request.id, ...message }));
  }
}
// The end of the input means stop.
await runtime?.stop();
process.exit(0);
