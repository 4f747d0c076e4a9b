"""The one way to a model: through the journal and the budget."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Iterable
from contextlib import nullcontext
from functools import partial

from recgauge.chat import CONNECTION_SETTINGS, load_model
from recgauge.chat.addresses import as_served
from recgauge.chat.hosted.faults import Fault
from recgauge.core.errors import InputError, RecgaugeError
from recgauge.core.model import Model, Reply, Request
from recgauge.core.pseudonyms import Pseudonyms
from recgauge.core.session import Caller
from recgauge.core.spec import Spec
from recgauge.runs.budget import Budget
from recgauge.runs.journal import JournalWriter
from recgauge.runs.records import StoredRow


def spec_identity(text: str) -> str:
    """A model's spec as it is stored, without the settings that cannot change a reply."""
    return str(as_served(text).without(*CONNECTION_SETTINGS))


class ModelCalls:
    def __init__(
        self,
        journal: JournalWriter,
        max_cost: float | None = None,
        load: Callable[[str], Model] = load_model,
    ) -> None:
        self._journal = journal
        self._load = load
        self.budget: Budget | None = None
        if max_cost is not None:
            self.budget = Budget(max_cost, journal.most_spent(), journal.dearest_call())
        self._models: dict[str, Model] = {}
        self._identities: dict[str, str] = {}
        self._shared: dict[str, asyncio.Lock] = {}

    @property
    def specs(self) -> list[str]:
        return list(self._models)

    @property
    def pseudonyms(self) -> Pseudonyms:
        return self._journal.pseudonyms

    def model(self, spec: str) -> Model:
        """The client for a spec. Asking early finds a bad setting before anything is paid for."""
        if spec not in self._models:
            model = self._load(spec)
            if self.budget and model.price(1, 1) is None:
                raise InputError(
                    f"--max-cost needs a price, and none is known for {Spec.parse(spec).target}. "
                    "Add ,price_in=USD,price_out=USD (per million tokens) to its settings."
                )
            model.meter = partial(self._metered, spec)  # type: ignore[method-assign]
            self._models[spec], self._identities[spec] = model, spec_identity(spec)
        return self._models[spec]

    def concurrency(self, specs: Iterable[str]) -> int:
        return min((self.model(spec).concurrency for spec in specs), default=Model.concurrency)

    def key(self, spec: str, request: Request, scope: str) -> str:
        self.model(spec)
        text = f"{self._identities[spec]}\n{scope}\n{request.model_dump_json()}"
        digest = hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
        return self._journal.call_key(scope, digest)

    def caller(self, row: StoredRow) -> Caller:
        return partial(self.ask, row=row.id)

    async def ask(self, spec: str, request: Request, scope: str, row: int | None = None) -> Reply:
        key = self.key(spec, request, scope)
        if scope:
            return await self._once(key, spec, request, row)
        async with self._shared.setdefault(key, asyncio.Lock()):
            return await self._once(key, spec, request, row)

    async def _once(self, key: str, spec: str, request: Request, row: int | None) -> Reply:
        if stored := self._journal.find_call(key):
            return stored
        reply = await self.model(spec).complete(request)
        self._journal.add_call(key, row, reply)
        if reply.cost:
            self._journal.add_cost(unstored=-reply.cost)
        await self._journal.commit_with_others()
        return reply

    async def _metered(
        self, spec: str, ceiling: float, one_try: Callable[[], Awaitable[Reply]]
    ) -> Reply:
        """A try counts at its ceiling from before it is sent until its real cost is known."""
        if not ceiling:
            return await one_try()
        async with self.budget.holding(spec, ceiling) if self.budget else nullcontext():
            self._journal.add_cost(assumed=ceiling)
            self._journal.commit()
            cost = None
            try:
                reply = await one_try()
                cost = reply.cost
                return reply
            except (Fault, RecgaugeError) as error:
                cost = error.cost if isinstance(error, Fault) else 0.0
                raise
            finally:
                if cost is not None:
                    self._journal.add_cost(assumed=-ceiling, unstored=cost)
                    self._journal.commit()
                if self.budget:
                    self.budget.charge(spec, ceiling, ceiling if cost is None else cost)

    async def close(self) -> None:
        for model in self._models.values():
            await model.close()
