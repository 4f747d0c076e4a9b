"""Retries, and the number of calls in flight, for every remote model."""

import asyncio
import math
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

from anyio import CapacityLimiter, WouldBlock

from recgauge.chat.hosted.faults import MODELS_OWN, Fault
from recgauge.chat.settings import Connection
from recgauge.core.errors import CERTIFICATE_REMEDY, AgentError, CutOff, Outage

T = TypeVar("T")

FIRST_WAIT = 0.25
LONGEST_BACKOFF = 8.0
LONGEST_RETRY_AFTER = 600.0
LONGEST_SILENCE = 300.0
_TIMEOUTS_OF_SILENCE = 10
_HUNG_CALLS_WHEN_DOWN = 3
_LOST_CALLS_WHEN_DOWN = 8
_REJECTIONS_WHEN_MISCONFIGURED = 5
_LONE_TRIES_WHEN_OVERLONG = 3
_OVERLOADS = ("rate_limit", "overload", "crowded", "timeout")
_REMEDIES = {
    "key": "Check the key, and that key_env names its variable.",
    "forbidden": "Check the key, and that its account may use this model.",
    "quota": "The account has no quota or credit left.",
    "missing": "Check the model's name and the address (which usually ends in /v1).",
    "redirect": "Redirects are not followed, so that keys stay put. Use the final address.",
    "unreachable": "Check the address, and that the server is running.",
    "certificate": CERTIFICATE_REMEDY,
    "timeout": "It takes calls and answers none. Check the server, or set a longer timeout.",
    "rejected": "It has rejected every request so far.",
}


class Throttle:
    """Halves the calls in flight at an overload, then adds one for each round of successes."""

    def __init__(self) -> None:
        self.limit = math.inf
        self.successes = 0
        self._most = math.inf
        self._slots = CapacityLimiter(math.inf)
        self._cuts = 0
        self._begun = 0

    async def run(self, call: Callable[[], Awaitable[T]]) -> T:
        borrower = object()
        try:
            self._slots.acquire_on_behalf_of_nowait(borrower)  # Spares a turn of the event loop.
        except WouldBlock:
            await self._slots.acquire_on_behalf_of(borrower)
        self._begun += 1
        cuts, begun, successes = self._cuts, self._begun, self.successes
        began_alone = self._slots.borrowed_tokens == 1
        try:
            result = await call()
        except Fault as fault:
            fault.alone = began_alone and begun == self._begun
            # Calls that were sent before the last cut say nothing about the new limit.
            if fault.kind in _OVERLOADS and cuts == self._cuts:
                self._cut(fault, self.successes - successes)
            raise
        else:
            self.successes += 1
            if self._cuts:
                self._set_limit(min(self._most, self.limit + 1 / self.limit))
            return result
        finally:
            self._slots.release_on_behalf_of(borrower)

    def _cut(self, fault: Fault, served_meanwhile: int) -> None:
        crowd = min(self.limit, self._slots.borrowed_tokens)
        if fault.kind == "timeout":
            crowd = min(crowd, served_meanwhile)  # A longer queue cannot clear in time.
        self._set_limit(max(1.0, crowd / 2))
        self._cuts += 1
        if fault.kind == "crowded":
            self._most = self.limit  # One call too many loses all the others, so it stays down.

    def _set_limit(self, limit: float) -> None:
        self.limit = limit
        self._slots.total_tokens = int(limit)


class Silence:
    """Tells a server that has stopped answering from a slow one, or from one call that hangs."""

    def __init__(self, connection: Connection) -> None:
        self.verdict: Fault | None = None
        self._longest = min(LONGEST_SILENCE, _TIMEOUTS_OF_SILENCE * connection.timeout)
        self._first_wait = None if "timeout" in connection.model_fields_set else LONGEST_SILENCE
        self._first_waits: set[asyncio.Timeout] = set()
        self._last_answer: float | None = None
        self._hung: dict[object, float] = {}
        """When each call that has timed out since the last answer was first sent."""

    async def watch(self, call: Callable[[], Awaitable[T]]) -> T:
        if self.verdict:
            raise Fault("timeout", str(self.verdict))
        sent = time.monotonic()
        try:
            result = await (self._first(call) if self._last_answer is None else call())
        except Fault as fault:
            if fault.kind == "timeout":
                self._time_out(fault, call, sent)
            else:
                self._hear()
            raise
        self._hear()
        return result

    async def _first(self, call: Callable[[], Awaitable[T]]) -> T:
        """The default timeout is long, and is granted only to a server that has answered."""
        try:
            async with asyncio.timeout(self._first_wait) as wait:
                self._first_waits.add(wait)
                try:
                    return await call()
                finally:
                    self._first_waits.discard(wait)
        except TimeoutError:
            raise Fault("timeout", f"no reply within {LONGEST_SILENCE:g} seconds") from None

    def _hear(self) -> None:
        self._last_answer = time.monotonic()
        self._hung.clear()
        while self._first_waits:
            if not (wait := self._first_waits.pop()).expired():
                wait.reschedule(None)

    def _time_out(self, fault: Fault, call: object, sent: float) -> None:
        self._hung.setdefault(call, sent)
        since = max(min(self._hung.values()), self._last_answer or 0)
        widespread = self._last_answer is None or len(self._hung) >= _HUNG_CALLS_WHEN_DOWN
        if widespread and time.monotonic() - since >= self._longest:
            self.verdict = self.verdict or fault


class Retrier:
    """Turns each fault into another try, an `Outage` or an `AgentError`."""

    def __init__(
        self, name: str, connection: Connection, remedies: Mapping[str, str] | None = None
    ) -> None:
        self._remedies = {**_REMEDIES, **(remedies or {})}
        self.throttle = Throttle()
        self._silence = Silence(connection)
        self._name = name
        self._retries = connection.retries
        self._reached = False
        self._rejections = 0
        self._lost_in_a_row = 0
        self._jitter = random.Random()

    async def run(self, call: Callable[[], Awaitable[T]], repeatable: bool = True) -> T:
        """The result of the try that worked. A fault that is the model's own is raised.

        A call that is not `repeatable` is sent again only after a rate limit, which says that it
        was not taken. Any other fault is a `CutOff`.
        """
        spent, lone_overflows = 0.0, 0
        while True:
            successes = self.throttle.successes
            try:
                result = await self.throttle.run(lambda: self._silence.watch(call))
            except Fault as fault:
                lone_overflows += fault.kind == "crowded" and fault.alone
                if lone_overflows == _LONE_TRIES_WHEN_OVERLONG:
                    raise Fault("overlong", str(fault)) from None
                self._raise_if_final(fault)
                wait = self._wait(fault, spent)
                # A server that is down would otherwise cost every remaining sample all its retries.
                down = self._lost_in_a_row >= _LOST_CALLS_WHEN_DOWN
                if spent >= self._retries or down or wait > LONGEST_RETRY_AFTER:
                    raise self._lost(fault) from None
                await asyncio.sleep(wait)
                if not repeatable and fault.kind != "rate_limit":
                    restarts = math.ceil(self._retries / _tries_used(fault, False))
                    raise CutOff(f"{self._name}: {fault}", restarts) from None
                spent += _tries_used(fault, others_got_through=self.throttle.successes > successes)
            else:
                self._reached = True
                self._lost_in_a_row = 0
                return result

    async def run_or_fail(self, call: Callable[[], Awaitable[T]], repeatable: bool = True) -> T:
        """`run`, for a caller that has no model to blame."""
        try:
            return await self.run(call, repeatable)
        except Fault as fault:
            raise self._lost(Fault("rejected", str(fault))) from None

    def _lost(self, fault: Fault) -> Exception:
        self._lost_in_a_row += 1
        self._rejections += fault.kind == "rejected"
        if not self.throttle.successes and self._rejections >= _REJECTIONS_WHEN_MISCONFIGURED:
            return self._fatal_error(fault)
        asked = f" (it asked for a wait of {fault.wait:.0f} s)" if fault.wait else ""
        return Outage(f"{self._name}: {fault}{asked}")

    def _raise_if_final(self, fault: Fault) -> None:
        self._reached |= fault.kind != "unreachable"
        if fault.kind in MODELS_OWN:
            raise fault
        hopeless = fault.kind in ("key", "quota", "redirect", "certificate")
        shut_out = fault.kind in ("missing", "forbidden") and not self.throttle.successes
        if hopeless or shut_out or not self._reached or self._silence.verdict:
            raise self._fatal_error(self._silence.verdict or fault) from None

    def _fatal_error(self, fault: Fault) -> AgentError:
        remedy = self._remedies.get(fault.kind, self._remedies["rejected"])
        return AgentError(f"{self._name}: {str(fault).rstrip('.')}. {remedy}")

    def _wait(self, fault: Fault, spent: float) -> float:
        # A rejection is either a passing mishap or for good, so a long wait gains nothing.
        doublings = 0 if fault.kind == "rejected" else min(spent, 30)
        backoff = min(FIRST_WAIT * 2**doublings, LONGEST_BACKOFF) * self._jitter.uniform(0.5, 1)
        if fault.wait is not None:
            return max(fault.wait, backoff)
        # Rate limits are usually counted by the minute, so their retries must span one.
        return backoff * 3 if fault.kind == "rate_limit" else backoff


def _tries_used(fault: Fault, others_got_through: bool) -> float:
    """A try that is slow or unlikely to mend counts as three, and one lost in a queue as less."""
    if fault.kind in ("rejected", "forbidden") or (fault.kind == "timeout" and fault.alone):
        return 3
    queued = fault.kind == "rate_limit" and others_got_through
    return 0.2 if queued or (fault.kind == "crowded" and not fault.alone) else 1
