// JSON that keeps every number as it was written. `JSON.parse` rounds 9007199254740993 and respells 5.0,
// and the runtime would be blamed for it.
import { randomUUID } from "node:crypto";

const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}([^"]*)"`, "g");
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/g;

export function parse(text) {
  JSON.parse(text); // Refuse what is not JSON before any of it is rewritten.
  const survives = (token) => token.startsWith('"') || String(Number(token)) === token;
  return JSON.parse(text.replace(STRING_OR_NUMBER, (token) => (survives(token) ? token : `"${MARK}${token}"`)));
}

export function stringify(value) {
  return JSON.stringify(value).replace(MARKED, "$1");
}
