// An adapter for axon-conformance: one JSON request a line on stdin, its answer on stdout.
// This file is the protocol, and fits any runtime. What is particular to one is in runtime.mjs.
import { createInterface } from "node:readline";
import { parse, stringify } from "./json.mjs";
import { Runtime, SetupError, Throttled } from "./runtime.mjs";

const PROTOCOL = 1;
let runtime;

const handlers = {
  hello(settings) {
    runtime = new Runtime(settings);
    return { type: "hello", protocol: PROTOCOL };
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
    return { type: "reply", reply: await runtime.run(program, mode, seconds, heard) };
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
  send({ id: request.id, ...(await answer(request)) });
}
// The end of the input means stop.
await runtime?.stop();
process.exit(0);
