"""A fragment for every construct of the language, in any layout. `program` makes one compile on axon-lang 4.5.0."""

STATEMENTS = [
    "probe A",
    'reason { given: q ask: "Why?" depth: 2 }',
    "validate A",
    "refine A",
    "weave { sources: [A, q] target: both }",
    'forge Idea(seed: "a kite") -> String { novelty: 0.1 depth: 1 branches: 2 }',
    'step S { Scout(q) ask: "Sum up ${Scout}" }',
    "mandate Polite on q -> kind",
    'drill Book { subtree: "Book.Cats" query: "purr" output: part }',
    'navigate Book { query: "cats" output: hit } trail hit',
    "stream { use Probe(v = q) }",
    "handle Note { Say(t) -> { use Probe(v = t) resume() } } in { perform Say(q) }",
    "handle Note { Say(t) -> { resume() } } in { perform Note.Say(q) }",
    'handle Note { Say(t) -> { resume("ok") } } in { perform Say(q) use Probe(v = "next") }',
    'handle Note { Say(t) -> { abort("no") } } in { perform Say(q) use Probe(v = "never") }',
    "handle Note { Say(t) -> { resume() } } in { handle Note { Say(t) -> { forward Note.Say(t) } } in { "
    "perform Say(q) } }",
    'let raw = "kind,legs\\ncat,4" ingest raw into Pets { format: csv }',
    'focus Pets { where: "legs > 2" select: [kind] as: found }',
    "associate Pets Homes using kind { as: found }",
    "aggregate Pets { group_by: [kind] compute: [count, sum(legs)] as: found }",
    "explore Pets { as: found }",
    "let x = 3 let y = x * x grad y wrt x as slope",
    "let x = 4 compute Twice on x -> doubled",
    "lambda Seen on q -> stamped",
    "shield Gate on q -> safe",
    "declassify HIPAA from chart -> Plain via Strip",
    "emit Bell(A)",
    "publish Bell within Gate",
    "discover Bell as found",
    "listen Bell as event { use Probe(v = event) }",
    "daemon Watch",
    "run Other(q)",
    'quant(observable: Spin) { let state = "[0.5]" yield state }',
    'quant(observable: Spin) { let state = "[0.0]" yield state }',
    'warden(q) within Mine { use Probe(v = "${warden}") }',
    "hibernate Bell 1h",
    "ots Shrink on q -> small",
    "mint Pass as token",
    "rotate Keys with Renew as report",
    "weave [A, q] into both { format: markdown priority: [A] }",
    "ingest q into Pets { format: json, limits { max_bytes: 4096, max_rows: 100 } } explore Pets 3",
    'drill Book into "Book.Cats" query: "purr" as: part',
    'run Other(q: "a") as Guide within Brief effort: low',
    'listen "topic"',
    "quant { yield [0.5] }",
    'rotate Keys where "version = 1" with Renew as report',
    'step S { given: q ask: "b" }',
    'step S use Guide { ask: "b" }',
    "step S { given: q apply: Other }",
    'step S { apply: Feed ask: "b" }',
    'step S { now: "Asia/Tokyo" ask: "b" }',
    'step S { requires_context: 8000 ask: "b" }',
    'step S { confidence_floor: 0.7 ask: "b" }',
    'step S { navigate: Graph ask: "b" }',
]
"""They stand in a flow."""

REFUSED_STATEMENTS = [
    "corroborate q -> checked",
    "transact { }",
    "deliberate { }",
    "consensus { }",
]
"""They parse, but no release compiles them."""

FORMS = [
    'navigate Graph { query: "dogs" output: hit }',
    'drill Book { subtree: "Book.Cats" query: "purr" output: part }',
    'navigate Book { query: "cats" output: hit } trail hit',
    "retrieve notes { as: found }",
    "use_tool Probe with v: q",
    'par { use Probe(v = "x") use Probe(v = "y") }',
    "probe q for [name]",
    'reason { ask: "Why ${q}?" }',
    "weave [A, q] into both",
    "validate A against: Pet",
    "validate A against: Pet if confidence < 0.9 -> refine(max_attempts: 2)",
    "Scout(q)",
    "mandate Polite on q -> kind",
    "shield Gate on q -> safe",
    "lambda Seen on q -> stamped",
    "ots Shrink on q -> small",
    'stream<String> { on_chunk: { ask: "Got ${chunk}" } on_complete: { ask: "All: ${complete}" } '
    'on_error: { ask: "${error}" } }',
    "perform Say(S.output)",
    "weave [A, q] into both format: markdown style: rank",
    "stream { use Probe(v = q) }",
    'reason: "text"',
    "reason debate",
]
"""They stand among the fields of a step."""

DECLARATIONS = [
    'context Brief { depth: shallow temperature: 0.2 max_tokens: 50 now: "UTC" }',
    'agent Scout { goal: "Find it" tools: [Look] strategy: react max_iterations: 3 on_stuck: escalate }',
    'mandate Polite { constraint: "must contain please" max_steps: 2 on_violation: halt }',
    "shield Gate { sandbox: true }",
    "effect Note { Say(t: String) -> String }",
    "channel Bell { message: Ping shield: Gate }",
    'daemon Watch { listen Bell as event { use Probe(v = "heard") } }',
    "cache Memo { default: true invalidate_on: [Bell] }",
    "dataspace Pets { column kind: Text column legs: Int } dataspace Homes { column kind: Text column place: Text }",
    'pix Book { source: "book.md" }',
    "compute Twice(n: Int) -> Int { n * 2 }",
    'lambda Seen { ontology: "Note" certainty: 0.8 derivation: raw }',
    'observable Spin { qubits: 1 term: 1.0 * "Z" }',
    'scope Mine { targets: ["q"] depth: static_artifact approver: "audit.lead" }',
    "attest Signed { for: Plain basis: safe_harbor residual: [other_unique_identifier, actual_knowledge] "
    'by: "audit.lead" on: "2026-01-05" }',
    "lease Turn { resource: Api duration: 1h on_expire: anchor_breach }",
    'cors Web { allow_origins: ["https://app.example"] }',
    'know { flow Sure() -> String { step T { ask: "t" } } }',
    "believe { type B } speculate { type C } doubt { type D }",
    'agent Own { strategy: custom max_iterations: 2 step One { ask: "${input}" } goal: "Say it" return: Pet }',
    'ots Turn16<Pet, Ping> { teleology: "a" }',
    'compute Remote { shield: Gate } lambda Dated { ontology: "a" temporal_frame: "1" "2" }',
    'ots Shrink { teleology: "smaller" }',
    "credential Pass { ttl: 5m grants: [chat.read] }",
    "tool Probe { provider: http parameters: { v: String } } tool Look { provider: http } tool Renew { "
    "provider: http }",
    "tool Feed { provider: http effects: <stream:pause_upstream> }",
    "type Ping { t: String } type Pet { name: String } type Share(0.0..1.0) type Question { q: String }",
    "type Code identifier ssn { value: String } type Chart compliance [HIPAA] { code: Code note: String "
    "} type Plain { note: String }",
    "shield Strip { scan: [pii_leak] compliance: [HIPAA] declassifies: [HIPAA] suppress: [ssn] on_breach: halt }",
    'axonstore notes { backend: postgresql connection: "env:DSN" } axonstore Keys { backend: secrets class: crm }',
    "corpus Graph { documents: [cats, dogs] relations: [cite(cats, dogs, 0.5)] } persona Guide { tone: "
    "formal } resource Api { kind: http endpoint: api.main } flow Other(q: String) -> String { use Probe(v = q) }",
]
"""All that the statements mention."""

ENDPOINT_FIELDS = [
    "method: PUT",
    "method: QUERY",
    'path: "/e/{q}"',
    "query: { q: Text, n: Int? }",
    "body: Question",
    "output: FlowEnvelope<Pet>",
    "requires: [notes.read]",
    "shield: Gate compliance: [SOC2]",
    "cors: Web",
    "retries: 1 timeout: 5s",
    "replay: true",
    "transport: sse(axon) keepalive: 5s",
    "method: POST",
    "transport: json",
]
"""They stand in an `axonendpoint`."""


def program(body="", fields=""):
    endpoint = f'axonendpoint E {{ execute: F backend: ollama method: POST path: "/e" public: true {fields} }}'
    # An endpoint has to supply every parameter, in the type that its source has.
    parameters = "q: String, chart: Chart" if not fields else "q: Text" if "{q}" in fields else ""
    flow = f'flow F({parameters}) -> String {{ step A {{ ask: "a" }} {body} }}'
    return "\n".join([*DECLARATIONS, flow, endpoint if fields else ""])
