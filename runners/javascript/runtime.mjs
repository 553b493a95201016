// Drives a runtime that has axon-lang's command line and HTTP routes. Replace this file to drive another.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { request } from "node:http";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "./json.mjs";
import { Broken, EventStream, parseObject, readEnvelope } from "./replies.mjs";

// The suite starts us in an empty folder of our own, and removes it afterwards.
const FILE = "program.axon";
const TRANSPORTS = { sse: "sse(axon)", json: "json" };

export class Throttled extends Error {}

export class SetupError extends Error {
  constructor(message, blocker) {
    super(message);
    this.blocker = blocker;
  }
}

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

export class Runtime {
  #settings;
  #server;
  #port;

  constructor(settings) {
    if (settings.url) throw new SetupError("This adapter starts its own server. Leave out --url.", "url_not_supported");
    this.#settings = settings;
  }

  get alive() {
    return this.#server?.exitCode === null && this.#server.signalCode === null;
  }

  async identify(seconds) {
    const { code, stdout } = await this.#execute(["version"], seconds);
    const found = code === 0 && /^(\S+) (\d\S*)/.exec(stdout);
    if (!found) throw new SetupError("The command gives no AXON version. Check --binary.", "not_a_runtime");
    return { name: found[1], version: found[2] };
  }

  async start(env, seconds) {
    const [file, ...words] = this.#settings.command;
    // Not the time of day, which jumps when a laptop wakes.
    const deadline = performance.now() + seconds * 1000;
    let log = "";
    this.#port = await freePort();
    this.#server = spawn(file, [...words, "serve", "--port", this.#port], { env, stdio: ["ignore", 2, "pipe"] });
    this.#server.stderr.on("data", (chunk) => {
      log = (log + chunk).slice(-300);
      // What we print there goes into the findings of the case that is running.
      process.stderr.write(chunk);
    });
    while (this.alive && performance.now() < deadline) {
      try {
        await this.#send("PUT", "/v1/config", { rate_limit: { enabled: false } }, (deadline - performance.now()) / 1000);
        return;
      } catch (error) {
        if (!(error instanceof Broken)) throw error;
        await sleep(10);
      }
    }
    throw new SetupError(`The server did not start. It printed: ${log.trim() || "nothing"}`, "server_does_not_start");
  }

  async stop() {
    if (this.alive && this.#server.kill("SIGKILL")) await once(this.#server, "exit");
  }

  async check(source, seconds) {
    await writeFile(FILE, source);
    const { code, stdout, stderr } = await this.#execute(["check", FILE, "--no-color"], seconds);
    const output = (stdout + stderr).trim();
    if (code === 0) return { outcome: "accepted", warnings: output };
    if (code === 1 && !output.includes("Traceback (most recent call last)")) return { outcome: "refused", errors: output };
    return { outcome: "crashed", errors: `\`check\` ended with ${code}` };
  }

  async outline(source, seconds) {
    await writeFile(FILE, source);
    const { code, stdout } = await this.#execute(["compile", FILE, "-b", "ollama", "--stdout"], seconds);
    try {
      return code === 0 ? parseObject(stdout) : null;
    } catch {
      return null;
    }
  }

  async deploy({ source, flow, output }, seconds) {
    const endpoints = Object.entries(TRANSPORTS)
      .filter(([mode]) => this.#settings.modes.includes(mode))
      .map(
        ([mode, transport]) =>
          `axonendpoint Conformance_${mode} { method: POST path: "/conformance/${mode}" execute: ${flow}` +
          `${output && ` output: ${output}`} transport: ${transport} backend: ollama public: true }`,
      );
    try {
      const body = { source: [source, ...endpoints].join("\n"), backend: "ollama" };
      const { status, data } = await this.#send("POST", "/v1/deploy", body, seconds);
      const { success, error } = parseObject(data);
      if (status >= 500 || !(success || error)) throw new Broken("crashed", `HTTP ${status} with no diagnostic`);
      return success ? { outcome: "accepted" } : { outcome: "refused", errors: String(error) };
    } catch (error) {
      if (!(error instanceof Broken)) throw error;
      return { outcome: "crashed", errors: `deploy: ${error.message}` };
    }
  }

  async run({ args }, mode, seconds, heard, leaving) {
    const stream = mode === "sse" ? new EventStream(heard, this.#settings.max_tokens) : null;
    const path = `/conformance/${mode}`;
    try {
      const { status, streamed, data } = await this.#send("POST", path, args, seconds, stream, leaving);
      const reply = stream && streamed ? stream.reply() : readEnvelope(parseObject(data), status);
      if (stream && !streamed && status === 200) reply.framing = ["the reply is not an event stream"];
      return { ...reply, wire: `HTTP ${status}\n${data.subarray(0, 3000)}` };
    } catch (error) {
      if (!(error instanceof Broken)) throw error;
      return { outcome: error.outcome, diagnostic: error.message };
    }
  }

  #execute(more, seconds) {
    const { command, env, max_bytes } = this.#settings;
    const options = { env, timeout: Math.ceil(seconds * 1000), killSignal: "SIGKILL", maxBuffer: max_bytes };
    return new Promise((resolve) =>
      execFile(command[0], [...command.slice(1), ...more], options, (error, stdout, stderr) =>
        resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
      ),
    );
  }

  // One exchange, under one deadline and one cap on size. A runtime that exceeds them gives `Broken`.
  async #send(method, path, body, seconds, stream, leaving) {
    const signal = AbortSignal.timeout(Math.max(1, Math.ceil(seconds * 1000)));
    const headers = { "Content-Type": "application/json", ...(stream && { Accept: "text/event-stream" }) };
    const outgoing = request({ host: "127.0.0.1", port: this.#port, method, path, headers, signal, agent: false });
    // Once the response has begun, an error shows there too, where it is handled.
    outgoing.on("error", () => {});
    leaving?.addEventListener("abort", () => outgoing.destroy());
    try {
      const [response] = await once(outgoing.end(stringify(body)), "response");
      if (response.statusCode === 429) throw new Throttled();
      const streamed = /^text\/event-stream/i.test(response.headers["content-type"] ?? "");
      const chunks = [];
      let size = 0;
      for await (const chunk of response) {
        size += chunk.length;
        if (size > this.#settings.max_bytes) throw new Broken("timed-out", "the reply is too long");
        chunks.push(chunk);
        if (streamed) stream?.feed(chunk);
      }
      signal.throwIfAborted();
      return { status: response.statusCode, streamed, data: Buffer.concat(chunks) };
    } catch (error) {
      if (signal.aborted) throw new Broken("timed-out", `no end of the reply within ${seconds} s`);
      if (/^(ECONN|EPIPE|HPE_)/.test(error.code)) throw new Broken("crashed", "the connection broke");
      throw error;
    } finally {
      outgoing.destroy();
    }
  }
}
