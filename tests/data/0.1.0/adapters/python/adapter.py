from conformance.adapters import Compilation, Identity, Reply, Token

import my_runtime


class MyAdapter:
    def __init__(self, manifest, target):  # manifest.options, manifest.limits; target.binary, .url, .modes
        self.engine = None

    def identify(self):
        return Identity("my-runtime", my_runtime.VERSION)

    def start(self, wiring):
        self.engine = my_runtime.Engine(model=wiring.model_url, tools=wiring.tools_url, dsn=wiring.dsn)

    def stop(self):
        self.engine = None

    def alive(self):
        return self.engine is not None

    def check(self, source):
        return None  # this runtime has no way to

    def outline(self, source):
        return None

    def deploy(self, program):
        errors = self.engine.load(program.source)
        return Compilation("refused", errors) if errors else Compilation("accepted")

    def run(self, program, mode, heard):
        tokens = []

        def on_token(text, step):
            tokens.append(Token(text, step))
            heard(text)  # at once: some cases wait for it

        end = self.engine.run(program.flow, program.args, on_token if mode == "sse" else None)
        if end.error:
            return Reply("failed", end.error, tokens=tuple(tokens))
        return Reply("completed", value=end.value, lineage=end.lineage, tokens=tuple(tokens))
