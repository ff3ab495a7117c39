"""Generation by an OpenAI-compatible server. An outage fails the job, and is never taken for an answer."""

import logging
import os
import threading
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any
from urllib.parse import urljoin, urlsplit

import openai

from fullgroup.config.compute import Compute
from fullgroup.errors import UserError
from fullgroup.models.engines.base import Reply, Request
from fullgroup.models.engines.completions import is_same_model, parse_completion
from fullgroup.models.engines.keys import read_key
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.store.interrupts import SaveClock, Stopped

log = logging.getLogger(__name__)

TRANSIENT_STATUSES = (408, 409, 429, *range(500, 600))
# A prompt that is refused for its content is a filtered reply, and no fault of the settings.
FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
_FRAMING = ("host", "content-length", "transfer-encoding", "x-stainless-raw-response")
_ELSEWHERE = "x-redirected-to"


class EndpointBackend:
    def __init__(self, handle: ModelHandle, compute: Compute, lora_rank: int | None = None) -> None:
        assert handle.settings.endpoint is not None
        self._model, self._endpoint = handle.settings.source, handle.settings.endpoint
        self._key = read_key(self._endpoint)
        self._names_seen: set[str | None] = {None}
        hooks = [] if _owns_environment(self._endpoint.base_url) else [self._own_headers_only]
        self._client = openai.OpenAI(
            base_url=self._endpoint.base_url,
            # Without a key of its own, the client would send OPENAI_API_KEY to whatever server this is.
            api_key=self._key or "none",
            timeout=self._endpoint.timeout,
            max_retries=self._endpoint.retries,
            http_client=openai.DefaultHttpxClient(
                event_hooks={"request": hooks, "response": [self._inspect]}
            ),
        )

    @staticmethod
    def identity(handle: ModelHandle) -> dict[str, Any]:
        return handle.settings.identity()

    @staticmethod
    def supports_tools(handle: ModelHandle) -> bool:
        return True

    def stream(self, requests: Sequence[Request], adapter: Path | None) -> Iterator[tuple[int, Reply]]:
        if adapter is not None:
            raise UserError(f"the endpoint of {self._model} cannot use the checkpoint {adapter}")
        halt = threading.Event()
        pool = ThreadPoolExecutor(self._endpoint.concurrency)
        failure = None
        try:
            futures = {pool.submit(self._ask, request, halt): i for i, request in enumerate(requests)}
            # After a failure, replies still in flight are paid for, so they are collected too.
            for future in _as_completed(futures):
                if (error := future.exception()) is None:
                    self._notice_redirect(future.result().answered_by)
                    yield futures[future], future.result()
                elif not isinstance(error, CancelledError):
                    failure = failure or error
        except BaseException:
            self._client.close()  # or the requests in flight would go through all their tries
            raise
        finally:
            halt.set()
            pool.shutdown(wait=False, cancel_futures=True)
        if failure:
            raise failure

    def _ask(self, request: Request, halt: threading.Event) -> Reply:
        if halt.is_set():
            raise CancelledError
        body = self._body(request)
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self._model, messages=body.pop("messages"), extra_body=body
            )
        except openai.APIError as error:
            if error.code in FILTER_CODES:
                return Reply("", 0, truncated=False, failure="filtered")
            halt.set()
            raise UserError(self._explain(error, body)) from None
        return parse_completion(response.http_response.json(), request.max_tokens)

    def _own_headers_only(self, request: Any) -> None:
        """The client adds an organisation, a project and any other header that the environment names."""
        framing = {name: request.headers[name] for name in _FRAMING if name in request.headers}
        request.headers.clear()
        request.headers.update(framing | dict.fromkeys(("Accept", "Content-Type"), "application/json"))
        request.headers.update({"Authorization": f"Bearer {self._key or 'none'}", "User-Agent": "fullgroup"})

    def _inspect(self, response: Any) -> None:
        """The client tries again by status alone, and some servers report a failure with HTTP 200."""
        response.read()
        target = urljoin(str(response.url), response.headers.get("location", ""))
        if response.has_redirect_location and _origin(target) != _origin(str(response.url)):
            del response.headers["location"]  # so no header and no prompt follows it to another server
            response.headers[_ELSEWHERE] = ascii(target.partition("?")[0])
        if response.is_success:
            try:
                parse_completion(response.json())
            except (ValueError, LookupError, TypeError, AttributeError):
                response.status_code = 502
        if response.status_code in TRANSIENT_STATUSES:
            log.warning("%s: %s", self._endpoint.base_url, self._quote(response))

    def _notice_redirect(self, name: str | None) -> None:
        if name not in self._names_seen and not is_same_model(self._model, str(name)):
            log.warning("%s was asked for %s, and %s answered", self._endpoint.base_url, self._model, name)
        self._names_seen.add(name)

    def _body(self, request: Request) -> dict[str, Any]:
        prompt = request.prompt
        body = {
            "messages": [{"role": "user", "content": prompt}] if isinstance(prompt, str) else list(prompt),
            self._endpoint.length_field: request.max_tokens,
            "temperature": request.temperature,
            "seed": request.seed % 2**31 if request.temperature else None,
            "tools": list(request.tools) if request.tools else None,
        }
        return {
            name: value for name, value in (body | self._endpoint.parameters).items() if value is not None
        }

    def _explain(self, error: openai.APIError, sent: Collection[str]) -> str:
        url, response = self._endpoint.base_url, getattr(error, "response", None)
        if response is None or response.status_code in TRANSIENT_STATUSES:
            cause = "the connection failed" if response is None else self._quote(response)
            if isinstance(error, openai.APITimeoutError):
                cause = f"no reply within {self._endpoint.timeout:g} s"
            return (
                f"{url} gave no answer in {self._endpoint.retries + 1} tries ({cause}); "
                "the answers so far are saved: run again when it is back"
            )
        if target := response.headers.get(_ELSEWHERE):
            return f"{url} redirects to another server, {target}; if you trust it, put it in `base_url`"
        if response.status_code in (401, 403):  # the server's own words often quote a part of the key
            variable = self._endpoint.api_key_env
            fix = f"check the key in {variable}" if variable else "set the endpoint's api_key_env"
            return f"{url} refused access to {self._model} (HTTP {response.status_code}); {fix}"
        fixes = [
            "lower the reply's token limit, or change the endpoint's `length_field`"
            if field == self._endpoint.length_field
            else f"`parameters: {{{field}: null}}` in the endpoint leaves that field out"
            for field in sent
            if field in response.text
        ]
        return "; ".join([f"{url} refused a request for {self._model} ({self._quote(response)})", *fixes])

    def _quote(self, response: Any) -> str:
        said = response.text.replace(self._key, "[key]") if self._key else response.text
        return f"HTTP {response.status_code}: {' '.join(said.split())[:300]}"


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url.lower())
    return parts.scheme, parts.netloc.removesuffix(":443" if parts.scheme == "https" else ":80")


def _owns_environment(url: str) -> bool:
    """The `OPENAI_` variables are meant for the server that `OPENAI_BASE_URL` names, or else for OpenAI."""
    return _origin(url) == _origin(os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com")


def _as_completed(futures: Collection[Future[Reply]]) -> Iterator[Future[Reply]]:
    """Like `as_completed`, but notices SIGTERM while it waits, so that the answers so far are saved."""
    ended: SimpleQueue[Future[Reply]] = SimpleQueue()
    for future in futures:
        future.add_done_callback(ended.put)
    left = len(futures)
    while left:
        try:
            yield ended.get(timeout=0.5)
            left -= 1
        except Empty:
            if SaveClock.told_to_stop():
                raise Stopped from None
