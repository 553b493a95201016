"""The classes that a runtime is made of. To vary one decision, subclass its part and swap it in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from conformance.language import tree
from conformance.reference.audit import Audit
from conformance.reference.checker import Checker
from conformance.reference.clients import HttpModel, HttpTools
from conformance.reference.cognition import Cognition
from conformance.reference.database import SqlDatabase
from conformance.reference.delivery import Delivery
from conformance.reference.dispatcher import Dispatcher
from conformance.reference.evaluator import Evaluator
from conformance.reference.interpreter import Interpreter
from conformance.reference.ledger import Ledger
from conformance.reference.navigator import Navigator
from conformance.reference.ports import Database, Model, Tools
from conformance.reference.service import Service
from conformance.reference.stores import Stores
from conformance.reference.wire import AnthropicDialect, AxonDialect, Dialect, OpenAiDialect


@dataclass(frozen=True)
class Parts:
    checker: type[Checker] = Checker
    interpreter: type[Interpreter] = Interpreter
    evaluator: type[Evaluator] = Evaluator
    dispatcher: type[Dispatcher] = Dispatcher
    cognition: type[Cognition] = Cognition
    navigator: type[Navigator] = Navigator
    stores: type[Stores] = Stores
    ledger: type[Ledger] = Ledger
    audit: type[Audit] = Audit
    delivery: type[Delivery] = Delivery
    service: type[Service] = Service
    axon: type[Dialect] = AxonDialect
    openai: type[Dialect] = OpenAiDialect
    anthropic: type[Dialect] = AnthropicDialect
    model: Callable[[str, Mapping[str, str]], Model] = HttpModel
    tools: Callable[[tree.Program, Mapping[str, str]], Tools] = HttpTools
    database: Callable[[], Database] = SqlDatabase
